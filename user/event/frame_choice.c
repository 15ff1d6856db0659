#include "event/frame_choice.h"

/* In a value of the fold, which may not be 0. */
#define KNOWN (1ULL << 32)

static uint64_t add_frame(struct stack_fold *fold, uint64_t callers, uint32_t id)
{
	struct frame_choice_sink *self = container_of(fold, struct frame_choice_sink, stacks);
	struct stack stack = catalog__stack(self->catalog, id);
	enum frame_role hidden =
		self->choice == FRAMES_NATIVE ? FRAME_INTERPRETED : FRAME_MACHINERY;

	if (catalog__frame(self->catalog, stack.frame).role == hidden)
		return KNOWN | callers;
	if ((uint32_t)callers == stack.callers)
		return KNOWN | id;
	return KNOWN | catalog__add_stack(self->catalog, (uint32_t)callers, stack.frame);
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct frame_choice_sink *self = container_of(sink, struct frame_choice_sink, sink);

	if (event->type != EVENT_SAMPLE || self->choice == FRAMES_ALL ||
	    !catalog__has_roles(self->catalog))
		return self->next->event(self->next, event);
	struct event chosen = *event;
	uint32_t stack = stack_fold__value(&self->stacks, self->catalog, event->sample.user_stack);

	chosen.sample.user_stack = stack ?: event->sample.user_stack;
	return self->next->event(self->next, &chosen);
}

struct frame_choice_sink frame_choice_sink(enum frame_choice choice, struct catalog *catalog,
					   struct sink *next)
{
	return (struct frame_choice_sink){ { on_event }, next, catalog, choice, { add_frame } };
}

void frame_choice_sink__release(struct frame_choice_sink *sink)
{
	stack_fold__release(&sink->stacks);
}
