#include "profile/stackfeed.h"

void stackfeed__clear(struct stackfeed *feed)
{
	names__free(MOVE(feed->names));
	vec_free(&feed->routines);
	u64map__clear(&feed->calls);
	vec_free(&feed->path);
}

size_t stackfeed__memory(const struct stackfeed *feed)
{
	return feed->calls.capacity * sizeof(*feed->calls.slots) +
	       feed->routines.capacity * sizeof(*feed->routines.items);
}

static uint32_t add_routine(struct stackfeed *feed, uint32_t id)
{
	struct frame frame = catalog__frame(feed->catalog, id);
	struct dso dso = catalog__dso(feed->catalog, frame.dso);
	const char *name = names__text(feed->names, names__of_frame(feed->names, id));
	const char *object = catalog__string(feed->catalog, dso.name);
	enum routine_kind kind = dso_kind__is_kernel(dso.kind) ? ROUTINE_KERNEL : ROUTINE_USER;
	struct named_function function;

	if (feed->rename)
		return feed->rename(feed, &frame, name, object, kind);
	if (!same_names__describe(feed->catalog, &frame, &function))
		return stacktree__add_routine(feed->tree, name, object, kind);
	function.name = name;
	return stacktree__add_function(feed->tree, &function, kind);
}

static uint32_t routine_of(struct stackfeed *feed, uint32_t frame)
{
	vec_extend(&feed->routines, (size_t)frame + 1);
	if (!feed->routines.items[frame])
		feed->routines.items[frame] = add_routine(feed, frame);
	return feed->routines.items[frame];
}

static uint32_t add_stack(struct stackfeed *feed, uint32_t base, uint32_t stack)
{
	uint64_t prefix = (uint64_t)base << 32;
	uint32_t call = 0;

	for (; stack && !(call = u64map__get(&feed->calls, prefix | stack));
	     stack = catalog__stack(feed->catalog, stack).callers)
		vec_push(&feed->path, stack);
	call = call ?: base;
	while (feed->path.count) {
		stack = feed->path.items[--feed->path.count];
		uint32_t routine = routine_of(feed, catalog__stack(feed->catalog, stack).frame);

		call = stacktree__add_call(feed->tree, call, routine);
		u64map__set(&feed->calls, prefix | stack, call);
	}
	return call;
}

uint32_t stackfeed__add(struct stackfeed *feed, uint32_t base, const struct sample_event *sample)
{
	struct stacktree *tree = feed->tree;

	if (feed->generation != catalog__generation(feed->catalog))
		stackfeed__clear(feed);
	feed->generation = catalog__generation(feed->catalog);
	feed->names = feed->names ?: names__new(feed->catalog);
	if (stack_end__is_truncated(sample->end))
		base = stacktree__add_call(
			tree, base, stacktree__add_routine(tree, "[truncated]", "", ROUTINE_MARK));
	if (!sample->user_stack && !sample->kernel_stack)
		return stacktree__add_call(tree, base, routine_of(feed, 0));
	return add_stack(feed, add_stack(feed, base, sample->user_stack), sample->kernel_stack);
}
