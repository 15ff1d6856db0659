/*
 * Frames of code that a runtime made. Such code mostly keeps a frame pointer, which serves every
 * frame that has made a call. The innermost frame may be in a prologue or an epilogue, though: for
 * that one the sample has the next few instructions, and what they are about to do tells which.
 */
#include "unwind/walk.h"

const struct x86_path *walk__path_ahead(struct walk *walk)
{
	if (!walk->has_path)
		walk->path = x86_path__to_frame_change(walk__next_bytes(walk, SIZE_MAX),
						       walk->state.word, 0);
	walk->has_path = true;
	return &walk->path;
}

struct frame_rule walk__rule_ahead(struct walk *walk)
{
	const struct x86_path *path = walk__path_ahead(walk);
	struct frame_rule rule = x86_path__frame_change(path);

	return !rule.kind && path->last.flow == X86_RETURN ? x86_path__exit(path) : rule;
}

bool walk__step_by(struct walk *walk, struct frame_rule rule)
{
	if (rule.kind == RULE_RETURN_IN_REGISTER)
		return state__step_in_place(&walk->state, rule.cfa_reg);
	return state__step_simple(&walk->state, &rule);
}

static bool step_innermost(struct walk *walk)
{
	struct state *state = &walk->state;
	const struct x86_path *path = walk__path_ahead(walk);
	struct frame_rule rule = walk__rule_ahead(walk);
	/* A call takes the stack pointer off its 16-byte alignment, and a frame puts it back. */
	bool is_aligned = state->regs[UNWIND_SP] % 16 == 0;

	if (rule.kind)
		return walk__step_by(walk, rule);
	if (x86_path__may_be_tail_call(path) && !is_aligned &&
	    walk__holds_code_address(walk, state->regs[UNWIND_SP]) &&
	    (rule = x86_path__exit(path)).kind) /* a stub that only picks the callee */
		return walk__step_by(walk, rule);
	if (state->word == 8 && (path->last.flow == X86_CALL || is_aligned))
		return walk__step_established(walk, walk->is_suspect);
	bool stepped = walk__step_by_frame_pointer(walk, true, walk->is_suspect);

	/* A runtime may align nothing, but give a frame to all its code, tables of jumps apart. */
	if (!walk->is_suspect && (path->end || path->last.flow == X86_NEXT)) {
		walk->doubted_unless_framed = walk->doubted;
		walk->doubted = false;
	}
	return stepped;
}

bool walk__step_jit(struct walk *walk)
{
	const struct unwind_helpers *helpers = &walk->space->helpers;

	walk->is_suspect = false;
	for (size_t i = 0; i < helpers->count; i++) {
		enum help help =
			helpers->items[i]->step_jit ? helpers->items[i]->step_jit(walk) : HELP_NONE;

		if (help != HELP_NONE)
			return help == HELP_STEPPED;
	}
	return walk__has_code(walk) ? step_innermost(walk)
				    : walk__step_by_frame_pointer(walk, true, walk->is_suspect);
}
