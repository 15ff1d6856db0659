/*
 * BEAM runs compiled Erlang on the Erlang process's own stack. That holds only terms, whose lowest
 * two bits are never both zero, and return addresses, whose bits always are.
 */
#include "runtime/beam/beam.h"
#include "unwind/walk.h"

#define TAG_MASK 3
#define MAX_FRAME_WORDS 1024
#define CALL_OPCODE 0xe8
#define CALL_SIZE 5

/* There it has called C. Its Erlang callers are on a stack that was not copied. */
static bool is_on_schedulers_stack(const struct walk *walk)
{
	const struct stack_copy *copy = &walk->state.input->copies[0];

	return (walk->callee && walk->callee->place.image) ||
	       stack_copy__holds(copy, walk->state.input->thread_stack - 1, 1);
}

static bool is_in(const struct code_place *place, const char *function)
{
	struct image_symbol symbol;

	return place->image && image__find_symbol(place->image, place->file_off, &symbol) &&
	       !strcmp(symbol.name, function);
}

static bool returns_from_main_loop(struct walk *walk, uint64_t address)
{
	struct cursor c = walk__read_code(walk, address - CALL_SIZE, false, NULL);
	struct code_place target;

	return cursor__u8(&c) == CALL_OPCODE &&
	       walk->space->find(walk->space, address + (int32_t)cursor__u32(&c), &target) &&
	       is_in(&target, "process_main");
}

/* Between two processes the caller is C. The loop is entered once, and has a frame of any size. */
static bool step_out_of_main_loop(struct walk *walk)
{
	struct state *state = &walk->state;
	const struct stack_copy *copy = &state->input->copies[0];
	uint64_t sp = state->regs[UNWIND_SP], slot = (copy->address + copy->size) & ~7ULL, value;

	for (int i = 0; i < MAX_FRAME_WORDS && (slot -= 8) > sp; i++) {
		if (state__read_word(state, slot, &value) && walk__is_code(walk, value) &&
		    returns_from_main_loop(walk, value))
			return walk__step_by(
				walk,
				frame_rule__plain(REG_NUM_SP, (int32_t)(slot + 8 - sp), false, 8));
	}
	return state__fail(state, STACK_NO_UNWIND_INFO);
}

static enum help step_jit(struct walk *walk)
{
	struct state *state = &walk->state;
	uint64_t value;

	if (state->word != 8 || !walk__has_met(walk, LANDMARK_BEAM))
		return HELP_NONE;
	if (walk->callee && is_in(&walk->callee->place, "erts_schedule"))
		return help__from_step(step_out_of_main_loop(walk));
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
