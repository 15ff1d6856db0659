/*
 * Frames of code that a runtime made. Such code mostly keeps a frame pointer, which serves every
 * frame that has made a call. The innermost frame may be in a prologue or an epilogue, though: for
 * that one the sample has the next few instructions, and what they are about to do tells which.
 */
#include "object/outlook.h"
#include "unwind/walk.h"

#define PYTHON_PROLOGUE_SIZE 8

static struct cursor next_bytes(const struct state *state, uint64_t limit)
{
	return cursor__over(state->input->code, min_u64(limit, state->input->code_size));
}

static bool step_by(struct state *state, struct frame_rule rule)
{
	if (rule.kind == RULE_RETURN_IN_REGISTER)
		return state__step_in_place(state, rule.cfa_reg);
	return state__step_simple(state, &rule);
}

/* The rule for an interrupted frame that has `frame->size` only within the function's body. */
static struct frame_rule sized_rule(const struct state *state, const struct jit_frame *frame)
{
	uint64_t ip = state->regs[UNWIND_IP],
		 ahead = ip < frame->body ? frame->body - ip : SIZE_MAX;
	struct outlook outlook = outlook__to_exit(next_bytes(state, ahead), state->word);
	struct term sp = outlook.effect.regs[X86_SP];

	if (ip < frame->body)
		return outlook.end == ahead || outlook.last.flow == X86_CALL
			       ? outlook__frame_of_size(&outlook, frame->size)
			       : (struct frame_rule){ 0 };
	if (outlook.last.flow == X86_RETURN ||
	    (sp.base == X86_SP && sp.offset == (int64_t)frame->size - state->word))
		return outlook__exit(&outlook);
	/* The body keeps the stack aligned, but a few intrinsics push a register for a while. */
	return frame_rule__plain(REG_NUM_SP, (int32_t)(frame->size + state->regs[UNWIND_SP] % 16),
				 true, state->word);
}

static bool step_sized(struct walk *walk, const struct jit_frame *frame)
{
	struct state *state = &walk->state;
	struct frame_rule rule = { 0 };

	if (state->in_call)
		rule = frame_rule__plain(REG_NUM_SP, (int32_t)frame->size, true, state->word);
	else if (!walk->callee) /* the sample has no bytes for a frame that a signal interrupted */
		rule = sized_rule(state, frame);
	return rule.kind ? step_by(state, rule) : walk__step_by_frame_pointer(walk, true, true);
}

/* The interpreter calls by pushing a return address, and jumps to the callee much later. */
static bool is_calling_from_interpreter(struct walk *walk)
{
	uint64_t top;

	return state__read_word(&walk->state, walk->state.regs[UNWIND_SP], &top) &&
	       walk__holds_code_address(walk, walk->state.regs[UNWIND_SP]) &&
	       walk->space->describe(walk->space, top - 1).kind == JIT_FRAME_INTERPRETED;
}

/* An adapter may have made room for arguments between the caller's frame and this one. */
static bool step_interpreted(struct walk *walk)
{
	struct state *state = &walk->state;
	uint64_t bp, caller_sp;

	if (!state__reg(state, UNWIND_BP, &bp) || !state__read_word(state, bp - 8, &caller_sp) ||
	    !walk__step_by_frame_pointer(walk, false, false))
		return state__fail(state, STACK_NO_UNWIND_INFO);
	if (state->regs[UNWIND_SP] != bp + 16 || caller_sp < bp + 16)
		walk->doubted = true;
	else
		state->regs[UNWIND_SP] = caller_sp;
	return true;
}

/*
 * With `-X perf`, CPython calls its interpreter through a trampoline for each function. That keeps
 * one word on the stack, which is the frame pointer in some versions and padding in others.
 */
static bool returns_to_python(struct walk *walk, uint64_t slot)
{
	struct code_place caller;
	uint64_t value;

	return walk->state.word == 8 && state__read_word(&walk->state, slot, &value) &&
	       walk->space->find(walk->space, value, &caller) && caller.image &&
	       image__has_landmark(caller.image, LANDMARK_CPYTHON);
}

/* `call_sp` is the stack pointer at the frame's call. False if it is not such a trampoline's. */
static bool find_python_rule(struct walk *walk, uint64_t call_sp, struct frame_rule *rule)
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

static bool step_innermost(struct walk *walk, const struct jit_frame *frame)
{
	struct state *state = &walk->state;
	struct outlook outlook =
		outlook__to_frame_change(next_bytes(state, SIZE_MAX), state->word, 0);
	struct frame_rule rule = outlook__frame_change(&outlook);
	bool is_suspect = frame->kind == JIT_FRAME_SUSPECT;
	/* A call takes the stack pointer off its alignment of 16 bytes, and a frame puts it back.
	 */
	bool is_aligned = state->regs[UNWIND_SP] % 16 == 0;

	if (!rule.kind && outlook.last.flow == X86_RETURN)
		rule = outlook__exit(&outlook);
	if (rule.kind)
		return step_by(state, rule);
	if (frame->kind == JIT_FRAME_INTERPRETED && is_calling_from_interpreter(walk))
		return step_by(state, frame_rule__plain(REG_NUM_SP, 8, false, 8));
	if (frame->kind == JIT_FRAME_INTERPRETED)
		return step_interpreted(walk);
	if (outlook__may_be_tail_call(&outlook) && !is_aligned &&
	    walk__holds_code_address(walk, state->regs[UNWIND_SP]) &&
	    (rule = outlook__exit(&outlook)).kind) /* a stub that only picks the callee */
		return step_by(state, rule);
	if (outlook.last.flow == X86_CALL && outlook.end <= PYTHON_PROLOGUE_SIZE &&
	    find_python_rule(walk, state->regs[UNWIND_SP] + outlook.effect.regs[X86_SP].offset,
			     &rule))
		return step_by(state, rule);
	if (state->word == 8 && (outlook.last.flow == X86_CALL || is_aligned))
		return walk__step_established(walk, is_suspect);
	bool stepped = walk__step_by_frame_pointer(walk, true, is_suspect);

	/* V8 aligns nothing, but gives a frame to all that it compiles, tables of jumps apart. */
	if (!is_suspect && (outlook.end || outlook.last.flow == X86_NEXT)) {
		walk->doubted_unless_v8 = walk->doubted;
		walk->doubted = false;
	}
	return stepped;
}

bool walk__step_jit(struct walk *walk)
{
	struct state *state = &walk->state;
	struct unwind_space *space = walk->space;
	struct jit_frame frame = { 0 };
	struct frame_rule rule;

	if (space->describe)
		frame = space->describe(space, state->regs[UNWIND_IP] - state->in_call);
	if (frame.kind == JIT_FRAME_SIZED && (state->in_call || frame.body))
		return step_sized(walk, &frame);
	if (!walk->callee && state->input->code_size)
		return step_innermost(walk, &frame);
	if (frame.kind == JIT_FRAME_INTERPRETED)
		return step_interpreted(walk);
	if (is_calling_python(walk) && find_python_rule(walk, state->regs[UNWIND_SP], &rule))
		return step_by(state, rule);
	return walk__step_by_frame_pointer(walk, true, frame.kind == JIT_FRAME_SUSPECT);
}
