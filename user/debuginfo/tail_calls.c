#include "debuginfo/tail_calls.h"

#include "debuginfo/tail_chain.h"

union rebuilt {
	uint64_t value;
	struct {
		uint32_t stack, depth;
	};
};

static uint32_t add_call(struct tail_call_sink *self, const struct tail_call *call,
			 enum frame_role role)
{
	struct catalog *catalog = self->catalog;
	struct debug_object *object = debug_context__object(self->context, call->dso);
	const struct image *image = debug_object__image(object);
	struct frame frame = {
		.dso = call->dso,
		.offset = debug_object__file_off(object, call->vaddr),
		.role = role,
		.location = catalog__add_location(catalog, &(struct location){ .tail_call = 1 }),
	};
	struct image_symbol symbol;

	if (image && image__find_symbol(image, frame.offset, &symbol)) {
		AUTO(free) char *name = image_symbol__full_name(&symbol);

		frame.symbol = catalog__add_symbol(
			catalog, &(struct symbol){ frame.dso, catalog__add_string(catalog, name),
						   symbol.start_off });
	} else {
		uint64_t into = call->vaddr - call->entry_vaddr;

		frame.miss = MISS_NO_SYMBOL;
		frame.into = into <= FRAME_MAX_INTO ? into : 0;
	}
	return catalog__add_frame(catalog, &frame);
}

/* What an interpreter's own code calls in its own file is machinery too. */
static enum frame_role role_of(const struct tail_call *call, const struct frame *caller,
			       const struct frame *callee)
{
	const struct frame *neighbour = call->dso == callee->dso ? callee : caller;

	return neighbour->role == FRAME_MACHINERY ? FRAME_MACHINERY : FRAME_PLAIN;
}

static void add_chain(struct tail_call_sink *self, uint32_t caller_id, uint32_t callee_id)
{
	struct frame caller = catalog__frame(self->catalog, caller_id);
	struct frame callee = catalog__frame(self->catalog, callee_id);
	struct tail_chain chain;

	if (!tail_chain__find(self->context, &caller, &callee, &chain))
		return;
	for (const struct tail_call *call = chain.items; call < chain.items + chain.count; call++)
		vec_push(&self->frames, add_call(self, call, role_of(call, &caller, &callee)));
	vec_push(&self->frames, 0);
}

static const uint32_t *chain_between(struct tail_call_sink *self, uint32_t caller, uint32_t callee)
{
	static const uint32_t none = 0;
	uint64_t key = (uint64_t)caller << 32 | callee, known = u64map__get(&self->chains, key);

	if (!known) {
		size_t first = self->frames.count;

		add_chain(self, caller, callee);
		known = self->frames.count > first ? first + 1 : UINT64_MAX;
		u64map__set(&self->chains, key, known);
	}
	return known == UINT64_MAX ? &none : &self->frames.items[known - 1];
}

static uint64_t add_frame(struct stack_fold *fold, uint64_t callers_value, uint32_t id)
{
	struct tail_call_sink *self = container_of(fold, struct tail_call_sink, stacks);
	struct stack stored = catalog__stack(self->catalog, id);
	union rebuilt stack = { callers_value };

	if (stored.callers && stack.depth < STACK_MAX_FRAMES - TAIL_CHAIN_MAX) {
		uint32_t caller = catalog__stack(self->catalog, stored.callers).frame;

		for (const uint32_t *frame = chain_between(self, caller, stored.frame); *frame;
		     frame++, stack.depth++)
			stack.stack = catalog__add_stack(self->catalog, stack.stack, *frame);
	}
	stack.depth++;
	stack.stack = stack.stack == stored.callers
			      ? id
			      : catalog__add_stack(self->catalog, stack.stack, stored.frame);
	return stack.value;
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct tail_call_sink *self = container_of(sink, struct tail_call_sink, sink);

	if (event->type != EVENT_SAMPLE)
		return self->next->event(self->next, event);
	union rebuilt rebuilt = { stack_fold__value(&self->stacks, self->catalog,
						    event->sample.user_stack) };
	struct event restored = *event;

	restored.sample.user_stack = rebuilt.stack;
	return self->next->event(self->next, &restored);
}

struct tail_call_sink tail_call_sink(struct debug_context *context, struct catalog *catalog,
				     struct sink *next)
{
	return (struct tail_call_sink){ { on_event }, next, catalog, context, { add_frame } };
}

void tail_call_sink__release(struct tail_call_sink *sink)
{
	stack_fold__release(&sink->stacks);
	u64map__clear(&sink->chains);
	vec_free(&sink->frames);
}
