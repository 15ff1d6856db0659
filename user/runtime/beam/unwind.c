/*
 * BEAM runs compiled Erlang on the Erlang process's own stack. That holds only terms, whose lowest
 * two bits are never both zero, and return addresses, whose bits always are.
 */
#include "runtime/beam/beam.h"
#include "unwind/walk.h"

#define TAG_MASK 3
#define MAX_FRAME_WORDS 1024

/* There it has called C. Its Erlang callers are on a stack that was not copied. */
static bool is_on_schedulers_stack(const struct walk *walk)
{
	const struct stack_copy *copy = &walk->state.input->copies[0];

	return (walk->callee && walk->callee->place.image) ||
	       stack_copy__holds(copy, walk->state.input->thread_stack - 1, 1);
}

static enum help step_jit(struct walk *walk)
{
	struct state *state = &walk->state;
	uint64_t value;

	if (state->word != 8 || !walk__has_met(walk, LANDMARK_BEAM))
		return HELP_NONE;
	if (is_on_schedulers_stack(walk))
		return help__from_step(state__fail(state, STACK_NO_UNWIND_INFO));
	/* A process begins with the address of the code that ends it, which no call left there. */
	if (state->in_call && walk__follows_call(walk, state->regs[UNWIND_IP]) == ANSWER_NO)
		return help__from_step(
			state__fail(state, walk->doubted ? STACK_NO_UNWIND_INFO : STACK_WHOLE));
	for (int32_t size = 8; size <= 8 * MAX_FRAME_WORDS; size += 8) {
		if (!state__read_word(state, state->regs[UNWIND_SP] + size - 8, &value))
			return HELP_ENDED;
		if (value & TAG_MASK || !walk__is_code(walk, value))
			continue;
		return help__from_step(
			walk__step_by(walk, frame_rule__plain(REG_NUM_SP, size, false, 8)));
	}
	return help__from_step(state__fail(state, STACK_NO_UNWIND_INFO));
}

const struct unwind_helper beam_unwind_helper = { .step_jit = step_jit };
