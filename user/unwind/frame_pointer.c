/*
 * The frame pointer, and the proof that it skips no caller. A function that has not set it up has
 * its own return address somewhere under it, so a frame that holds none there is safe to leave.
 */
#include "unwind/walk.h"

#define MAX_SEARCHED_WORDS 8192
#define LOWEST_CODE 4096
#define USER_END (1ULL << 56)

bool walk__is_code(struct walk *walk, uint64_t return_address)
{
	struct code_place place;

	return return_address > LOWEST_CODE && return_address < USER_END &&
	       walk->space->find(walk->space, return_address - 1, &place);
}

bool walk__holds_code_address(struct walk *walk, uint64_t slot)
{
	uint64_t value;

	return state__read_word(&walk->state, slot, &value) && walk__is_code(walk, value);
}

bool walk__has_frame_record(struct walk *walk)
{
	struct state *state = &walk->state;
	uint64_t bp;

	return state__reg(state, UNWIND_BP, &bp) && bp >= state->regs[UNWIND_SP] &&
	       bp % state->word == 0 && walk__holds_code_address(walk, bp + state->word);
}

bool walk__may_hold_caller(struct walk *walk, uint64_t end, bool reads_code)
{
	struct state *state = &walk->state;

	for (uint64_t slot = state->regs[UNWIND_SP], value; slot < end; slot += state->word) {
		if (++walk->searched_words > MAX_SEARCHED_WORDS)
			return true;
		/* A call would have made an absent page present, but it may since have been
		 * swapped. */
		if (!state__read_word(state, slot, &value))
			return true;
		if (walk__is_code(walk, value) &&
		    (!reads_code || walk__follows_call(walk, value) != ANSWER_NO))
			return true;
	}
	return false;
}

bool walk__step_established(struct walk *walk)
{
	struct state *state = &walk->state;
	struct frame_rule rule = frame_rule__plain(REG_NUM_BP, 2 * state->word, true, state->word);

	state->failure = STACK_NO_UNWIND_INFO;
	if (walk__has_frame_record(walk))
		return state__step_simple(state, &rule);
	return state->failure == STACK_BAD_FRAME ? state__fail(state, STACK_NO_UNWIND_INFO) : false;
}

bool walk__try_frame_pointer(struct walk *walk, bool reads_code)
{
	return walk__has_frame_record(walk) &&
	       !walk__may_hold_caller(walk, walk->state.regs[UNWIND_BP], reads_code) &&
	       walk__step_established(walk);
}

bool walk__step_unproven(struct walk *walk)
{
	if (walk__try_frame_pointer(walk, false) || walk__try_instructions(walk) ||
	    walk__try_frame_pointer(walk, true))
		return true;
	const struct unwind_helpers *helpers = &walk->space->helpers;

	for (size_t i = 0; i < helpers->count; i++)
		if (helpers->items[i]->try_last && helpers->items[i]->try_last(walk))
			return true;
	walk->doubted = true;
	return walk__step_established(walk);
}
