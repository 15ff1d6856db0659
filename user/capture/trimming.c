#include "capture/trimming.h"

#include <string.h>

#include "base/vec.h"

/* `starts` ends with NULL. */
static bool leaf_is(const struct catalog *catalog, uint32_t stack, const char *const *starts)
{
	struct frame frame = catalog__frame(catalog, catalog__stack(catalog, stack).frame);
	const char *name = catalog__string(catalog, catalog__symbol(catalog, frame.symbol).name);

	while (*starts && strncmp(name, *starts, strlen(*starts)))
		starts++;
	return *starts;
}

static uint32_t without_leaves(const struct catalog *catalog, uint32_t stack,
			       const char *const *starts)
{
	while (stack && catalog__stack(catalog, stack).callers && leaf_is(catalog, stack, starts))
		stack = catalog__stack(catalog, stack).callers;
	return stack;
}

void trim_tracing(const struct catalog *catalog, struct sample_event *sample)
{
	static const char *const starts[] = { "bpf_prog_",    "bpf_get_stack", "bpf_trace_run",
					      "__bpf_trace_", "__traceiter_",  NULL };

	sample->kernel_stack = without_leaves(catalog, sample->kernel_stack, starts);
}

void trim_interrupted(struct catalog *catalog, struct event *event)
{
	static const char *const entries[] = { "asm_sysvec_", "asm_common_interrupt", "asm_fred_",
					       NULL };
	VEC(uint32_t) frames = { 0 };

	for (uint32_t id = event->sample.kernel_stack; id;
	     id = catalog__stack(catalog, id).callers) {
		vec_push(&frames, catalog__stack(catalog, id).frame);
		if (!leaf_is(catalog, id, entries))
			continue;
		event->pid = event->tid = 0;
		event->sample.comm = "[interrupt]";
		event->sample.cgroup = event->sample.container = "";
		event->sample.user_stack = 0;
		event->sample.kernel_stack =
			catalog__add_frames(catalog, frames.items, frames.count);
		event->sample.end = STACK_KERNEL_ONLY;
		break;
	}
	vec_free(&frames);
}

void trim_allocator(const struct catalog *catalog, struct sample_event *sample)
{
	static const char *const starts[] = { "_Znw", "_Zna", "__rust_", "__rdl_", NULL };

	sample->user_stack = without_leaves(catalog, sample->user_stack, starts);
}
