/*
 * LuaJIT's interpreter jumps to a compiled trace, which runs in the interpreter's frame and may
 * lengthen it for spilled registers. The frame ends at the call that entered the interpreter.
 */
#include "runtime/luajit/luajit.h"
#include "unwind/walk.h"

#define FRAME_SIZE 80
#define MAX_SPILL_SIZE 1024
#define DIRECT_CALL_SIZE 5

/* One FDE covers all of the interpreter, entries too, so even there it tells of the whole frame. */
static bool find_interpreter_rule(struct walk *walk, uint64_t return_address,
				  struct frame_rule *rule)
{
	struct cursor call = walk__read_code(walk, return_address - DIRECT_CALL_SIZE, false, NULL);
	struct code_place callee;

	if (cursor__u8(&call) != 0xe8 ||
	    !walk->space->find(walk->space, return_address + (int32_t)cursor__u32(&call),
			       &callee) ||
	    !callee.image || !image__has_landmark(callee.image, LANDMARK_LUAJIT))
		return false;
	*rule = walk__rule_at(walk, &callee, false);
	return rule->cfa_reg == REG_NUM_SP && rule->cfa_offset == FRAME_SIZE;
}

static bool try_trace(struct walk *walk)
{
	struct state *state = &walk->state;
	uint64_t sp = state->regs[UNWIND_SP], value;
	struct frame_rule rule;

	if (state->word != 8 || !walk__has_met(walk, LANDMARK_LUAJIT))
		return false;
	for (int32_t spills = 0; spills <= MAX_SPILL_SIZE; spills += 8) {
		if (!state__read_word(state, sp + spills + FRAME_SIZE - 8, &value) ||
		    !find_interpreter_rule(walk, value, &rule))
			continue;
		rule.cfa_offset += spills;
		return !walk__may_hold_caller(walk, sp + spills, true) &&
		       walk__try_step(walk, &rule);
	}
	return false;
}

const struct unwind_helper luajit_unwind_helper = { .try_last = try_trace };
