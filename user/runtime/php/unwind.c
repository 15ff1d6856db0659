/* PHP's interpreter jumps to compiled code, which runs in the interpreter's own frame. */
#include "runtime/php/php.h"
#include "unwind/walk.h"

/* Its JIT has one buffer. PCRE's, in the same process, has many of 64 KiB. */
#define MIN_BUFFER_SIZE (256 * KIB)
#define MAX_FRAME_WORDS 64
#define PROLOGUE_SIZE 128

/* The rule for the body of `execute_ex`, if this address is in PHP. */
static bool find_interpreter_rule(struct walk *walk, uint64_t address, struct frame_rule *rule)
{
	struct code_place place;

	if (!walk->space->find(walk->space, address, &place) || !place.image ||
	    !image__find_landmark(place.image, LANDMARK_PHP, &place.file_off))
		return false;
	place.file_off += PROLOGUE_SIZE;
	*rule = walk__rule_at(walk, &place, false);
	return true;
}

static enum help step_jit(struct walk *walk)
{
	struct state *state = &walk->state;
	struct code_place here;
	struct frame_rule rule;
	uint64_t value;

	if (state->word != 8 || !walk->space->find(walk->space, state->regs[UNWIND_IP], &here) ||
	    here.size < MIN_BUFFER_SIZE || !walk__has_met(walk, LANDMARK_PHP))
		return HELP_NONE;
	/* Only PHP calls its interpreter, so the frame's return address leads to the file. */
	for (uint64_t i = 0; i < MAX_FRAME_WORDS; i++) {
		uint64_t slot = state->regs[UNWIND_SP] + 8 * i;

		if (state__read_word(state, slot, &value) &&
		    find_interpreter_rule(walk, value, &rule) && rule.kind == RULE_SIMPLE &&
		    state->regs[rule.cfa_reg] + rule.cfa_offset == slot + 8)
			return walk__try_step(walk, &rule) ? HELP_STEPPED : HELP_NONE;
	}
	return HELP_NONE;
}

const struct unwind_helper php_unwind_helper = { .step_jit = step_jit };
