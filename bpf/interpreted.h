/*
 * An interpreter's frames are added by a program of its own, a walker. User space loads that when
 * it first meets the interpreter, so other recordings do not wait for the verifier to check it.
 */
#pragma once

#include "interpreter_files.h"

/* By kind. One array holds only programs of one type. */
struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, INTERPRETER_KINDS);
	__type(key, __u32);
	__type(value, __u32);
} tick_walkers SEC(".maps"), trace_walkers SEC(".maps"), probe_walkers SEC(".maps"),
	heap_walkers SEC(".maps");

/* Returns only if there is no walker. If there is, that sends the sample. */
static __always_inline void hand_to_walker(void *context, void *walkers,
					   const struct wire_sample *sample)
{
	struct interpreter_tables *tables = interpreter_tables();

	if (!tables)
		return;
	const struct interpreter_process *process = interpreter_slot(tables, sample->header.space);

	if (process->space == sample->header.space && !(sample->header.flags & WIRE_32BIT))
		bpf_tail_call(context, walkers,
			      tables->files[process->file % INTERPRETER_FILE_SLOTS].kind);
}
