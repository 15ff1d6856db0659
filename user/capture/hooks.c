#include "capture/hooks.h"

#include <fnmatch.h>

#include "base/util.h"

/* By where a program is attached. The first row that fits counts, and without one it is loaded. */
static const struct {
	const char *section;
	uint32_t needs;
} hooks[] = {
	{ "fexit/__ia32_*", HOOK_FENTRY | HOOK_IA32 },
	{ "fexit/*", HOOK_FENTRY },
	{ "raw_tp/mmap_lock_released", HOOK_MMAP_LOCK },
	{ "raw_tp/vm_unmapped_area", HOOK_MMAP_LOCK },
	{ "tp_btf/sys_exit", HOOK_SYS_EXIT },
	{ "*/module_*", HOOK_MODULES },
	{ "raw_tp/sched_switch", HOOK_WAITS },
	{ "tp_btf/sched_wakeup", HOOK_WAITS },
	{ "raw_tp/sched_process_exit", HOOK_WAITS },
	{ "raw_tp/sched_waking", HOOK_WAITS },
	{ "perf_event", HOOK_BY_NAME },
	{ "raw_tp", HOOK_BY_NAME },
	{ "uprobe", HOOK_BY_NAME },
	{ "iter/task", HOOK_WAITS },
};

static uint32_t needs_of(const struct bpf_program *program)
{
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++)
		if (!fnmatch(hooks[i].section, bpf_program__section_name(program), 0))
			return hooks[i].needs;
	return 0;
}

void hooks__choose(struct bpf_object *object, uint32_t uses)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object)
	{
		bpf_program__set_autoload(program, !(needs_of(program) & ~uses));
	}
}
