/* The last resort: follow the frame pointer, and notice when that may skip a caller. */
#include "unwind/walk.h"

#define MAX_SEARCHED_WORDS 1024

static bool is_code(struct walk *walk, uint64_t return_address)
{
	struct code_place place;

	return return_address && walk->space->find(walk->space, return_address - 1, &place);
}

bool walk__holds_code_address(struct walk *walk, uint64_t slot)
{
	uint64_t value;

	return state__read_word(&walk->state, slot, &value) && is_code(walk, value);
}

/* Whether the frame pointer leads to a saved frame pointer and a return address. */
static bool has_frame_record(struct walk *walk)
{
	struct state *state = &walk->state;
	uint64_t bp;

	return state__reg(state, UNWIND_BP, &bp) && bp >= state->regs[UNWIND_SP] &&
	       bp % state->word == 0 && walk__holds_code_address(walk, bp + state->word);
}

/* A caller that the frame pointer skips has left its return address somewhere under it. */
static bool may_skip_caller(struct walk *walk)
{
	const struct state *state = &walk->state;

	for (uint64_t slot = state->regs[UNWIND_SP]; slot < state->regs[UNWIND_BP];
	     slot += state->word) {
		if (++walk->searched_words > MAX_SEARCHED_WORDS ||
		    walk__holds_code_address(walk, slot))
			return true;
	}
	return false;
}

bool walk__step_established(struct walk *walk, bool is_suspect)
{
	struct state *state = &walk->state;
	int16_t word = state->word;
	struct frame_rule rule = {
		.cfa_reg = UNWIND_BP,
		.cfa_offset = 2 * word,
		.saved = { -2 * word, RULE_LOST, RULE_LOST, RULE_LOST, RULE_LOST, RULE_LOST },
	};

	state->failure = STACK_NO_UNWIND_INFO;
	if (has_frame_record(walk)) {
		walk->doubted |= is_suspect && may_skip_caller(walk);
		return state__step_simple(state, &rule);
	}
	return state->failure == STACK_BAD_FRAME ? state__fail(state, STACK_NO_UNWIND_INFO) : false;
}

/*
 * A function that has made a call is taken to have set up its frame pointer. One that was
 * interrupted may not have: its return address is then on top of the stack, but so may a stale one
 * be, and the two cannot be told apart.
 */
bool walk__step_by_frame_pointer(struct walk *walk, bool is_anonymous, bool is_suspect)
{
	struct state *state = &walk->state;
	uint64_t sp = state->regs[UNWIND_SP], bp = state->regs[UNWIND_BP], top;
	struct frame_rule rule = { .cfa_reg = UNWIND_SP, .cfa_offset = state->word };

	if (!state->in_call && sp != bp) {
		if (!state__read_word(state, sp, &top))
			return false;
		if (top == bp && walk__holds_code_address(walk, sp + state->word)) {
			rule.cfa_offset *= 2; /* just after the push */
			return state__step_simple(state, &rule);
		}
		if (is_code(walk, top) && is_anonymous && !has_frame_record(walk))
			return state__step_simple(state, &rule);
		walk->doubted |= is_code(walk, top);
	}
	return walk__step_established(walk, is_suspect);
}
