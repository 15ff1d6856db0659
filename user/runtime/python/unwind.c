/*
 * With `-X perf`, CPython calls its interpreter through a trampoline for each function. That keeps
 * one word on the stack, which is the frame pointer in some versions and padding in others.
 */
#include "runtime/python/python.h"
#include "unwind/walk.h"

#define PROLOGUE_SIZE 8

static bool returns_to_python(struct walk *walk, uint64_t slot)
{
	struct code_place caller;
	uint64_t value;

	return walk->state.word == 8 && state__read_word(&walk->state, slot, &value) &&
	       walk->space->find(walk->space, value, &caller) && caller.image &&
	       image__has_landmark(caller.image, LANDMARK_CPYTHON);
}

/* `call_sp` is the stack pointer at the frame's call. False if it is not such a trampoline's. */
static bool find_rule(struct walk *walk, uint64_t call_sp, struct frame_rule *rule)
{
	const uint64_t *regs = walk->state.regs;

	*rule = frame_rule__plain(REG_NUM_SP, (int32_t)(call_sp + 16 - regs[UNWIND_SP]),
				  regs[UNWIND_BP] == call_sp, 8);
	return returns_to_python(walk, call_sp + 8);
}

static bool is_calling_python(const struct walk *walk)
{
	const struct image *callee = walk->callee ? walk->callee->place.image : NULL;

	return walk->state.in_call && callee && image__has_landmark(callee, LANDMARK_CPYTHON);
}

static enum help step_jit(struct walk *walk)
{
	uint64_t call_sp = walk->state.regs[UNWIND_SP];
	struct frame_rule rule;

	if (walk__has_code(walk)) {
		const struct x86_path *path = walk__path_ahead(walk);

		if (path->last.flow != X86_CALL || path->end > PROLOGUE_SIZE ||
		    walk__rule_ahead(walk).kind)
			return HELP_NONE;
		call_sp += path->effect.regs[X86_SP].offset;
	} else if (!is_calling_python(walk)) {
		return HELP_NONE;
	}
	return find_rule(walk, call_sp, &rule) ? help__from_step(walk__step_by(walk, rule))
					       : HELP_NONE;
}

const struct unwind_helper python_unwind_helper = { .step_jit = step_jit };
