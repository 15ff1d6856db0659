/*
 * Modules that come and go. These do not travel by the ring: user space reads their names from
 * kallsyms, and must know at once what has changed up to the end of that reading.
 */
#pragma once

#include "stream.h"

static __always_inline int log_module(const struct module *module)
{
	struct wire_cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	struct wire_module_change *change = &cpu->modules[cpu->module_count % WIRE_MODULE_CHANGES];

	change->time_ns = clock_ns();
	bpf_core_read_str(change->name, sizeof(change->name), &module->name);
	__sync_fetch_and_add(&cpu->module_count, 1);
	return 0;
}

SEC("raw_tp/module_load")
int on_module_load(__u64 *args)
{
	return log_module((struct module *)args[0]);
}

SEC("raw_tp/module_free")
int on_module_free(__u64 *args)
{
	return log_module((struct module *)args[0]);
}
