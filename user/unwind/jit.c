/*
 * Frames of code that a runtime made. Such code mostly keeps a frame pointer, which serves every
 * frame that has made a call. The innermost frame may be in a prologue or an epilogue, though: for
 * that one the sample has the next few instructions, and what they are about to do tells which.
 */
#include "object/stack_effect.h"
#include "unwind/walk.h"

struct outlook {
	struct stack_effect effect;
	struct x86_insn last; /* X86_NEXT if the bytes ran out */
	size_t length;
};

/* Runs at most `limit` bytes, taking no branch, up to a call or a way out. */
static struct outlook look_ahead(const struct state *state, size_t limit)
{
	struct cursor c = cursor__over(state->input->code, min_u64(limit, state->input->code_size));
	struct outlook outlook = { .effect = stack_effect__none(state->word) };
	struct x86_insn insn;

	while (x86__decode(&c, state->word, &insn)) {
		if (insn.flow == X86_JUMP && insn.immediate >= 0 &&
		    (uint64_t)insn.immediate < cursor__left(&c)) {
			cursor__take(&c, insn.immediate);
		} else if (insn.flow != X86_NEXT && insn.flow != X86_BRANCH) {
			outlook.last = insn;
			break;
		}
		stack_effect__apply(&outlook.effect, &insn);
		outlook.length = c.at;
	}
	return outlook;
}

/* `cfa` is a sum. The caller's frame pointer is under the return address if `is_saved`. */
static bool step_to(struct state *state, struct term cfa, bool is_saved)
{
	struct frame_rule rule = {
		.cfa_reg = reg_from_opcode(cfa.base),
		.cfa_offset = cfa.offset,
		.saved = { is_saved ? -2 * state->word : 0, RULE_LOST, RULE_LOST, RULE_LOST,
			   RULE_LOST, RULE_LOST },
	};

	return state__step_simple(state, &rule);
}

static bool is_on_stack(struct term term, enum term_kind kind)
{
	return term.kind == kind && (term.base == X86_SP || term.base == X86_BP);
}

/* Whether the instructions leave the word at `address` as it is. */
static bool is_kept(const struct stack_effect *effect, struct term address)
{
	return term__equals(stack_effect__load(effect, address),
			    (struct term){ TERM_LOAD, address.base, address.offset });
}

/* The frame's top, if the instructions take the frame down. */
static struct term see_epilogue(const struct outlook *outlook, bool *is_saved)
{
	const struct stack_effect *effect = &outlook->effect;
	struct term sp = effect->regs[X86_SP], bp = effect->regs[X86_BP];
	struct term record = { TERM_SUM, bp.base, bp.offset };

	*is_saved =
		is_on_stack(bp, TERM_LOAD) && term__equals(sp, term__plus(record, effect->word));
	if (*is_saved && outlook->last.flow != X86_CALL)
		return term__plus(sp, effect->word);
	if (outlook->last.flow == X86_RETURN && is_on_stack(sp, TERM_SUM) && is_kept(effect, sp))
		return term__plus(sp, effect->word);
	return (struct term){ 0 };
}

/* The frame's top, if they are about to point the frame pointer at a frame record. */
static struct term see_prologue(const struct outlook *outlook, bool *is_saved)
{
	const struct stack_effect *effect = &outlook->effect;
	struct term bp = effect->regs[X86_BP];

	if (!is_on_stack(bp, TERM_SUM) || (bp.base == X86_BP && !bp.offset))
		return (struct term){ 0 };
	*is_saved = is_kept(effect, bp);
	return term__plus(bp, 2 * effect->word);
}

static bool step_sized(struct walk *walk, const struct jit_frame *frame)
{
	struct state *state = &walk->state;
	struct term cfa = { TERM_SUM, X86_SP, (int32_t)frame->size };
	uint64_t ip = state->regs[UNWIND_IP];
	bool is_saved = true;

	if (state->in_call)
		return step_to(state, cfa, true);
	/* The sample has no bytes for a frame that a signal interrupted. */
	if (walk->callee || !state->input->code_size)
		return walk__step_by_frame_pointer(walk, true, true);
	struct outlook outlook = look_ahead(state, ip < frame->body ? frame->body - ip : SIZE_MAX);

	if (ip >= frame->body) {
		struct term top = see_epilogue(&outlook, &is_saved);

		return top.kind ? step_to(state, top, is_saved) : step_to(state, cfa, true);
	}
	cfa = term__plus(outlook.effect.regs[X86_SP], frame->size);
	if (!is_on_stack(cfa, TERM_SUM) ||
	    (outlook.length != frame->body - ip && outlook.last.flow != X86_CALL))
		return walk__step_by_frame_pointer(walk, true, true);
	return step_to(state, cfa, is_kept(&outlook.effect, term__plus(cfa, -2 * state->word)));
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
static bool is_python_trampoline(struct walk *walk)
{
	struct image *callee = walk->callee ? walk->callee->place.image : NULL;
	struct state *state = &walk->state;
	struct code_place caller;
	uint64_t value;

	return callee && state->word == 8 &&
	       image__find_landmark(callee, LANDMARK_CPYTHON, &value) &&
	       state__read_word(state, state->regs[UNWIND_SP] + 8, &value) &&
	       walk->space->find(walk->space, value, &caller) && caller.image == callee;
}

static bool step_innermost(struct walk *walk, const struct jit_frame *frame)
{
	struct state *state = &walk->state;
	struct outlook outlook = look_ahead(state, SIZE_MAX);
	struct term sp = outlook.effect.regs[X86_SP], top;
	uint64_t slot = state->regs[UNWIND_SP];
	bool is_saved;

	if ((top = see_epilogue(&outlook, &is_saved)).kind ||
	    (top = see_prologue(&outlook, &is_saved)).kind)
		return step_to(state, top, is_saved);
	if (frame->kind == JIT_FRAME_INTERPRETED)
		return step_interpreted(walk);
	/* A call leaves the stack pointer off its alignment of 16 bytes, and a frame puts it back.
	 */
	bool is_aligned = slot % 16 == 0;

	if (outlook.last.flow == X86_JUMP_INDIRECT && !outlook.last.indexed && !is_aligned &&
	    term__equals(sp, (struct term){ TERM_SUM, X86_SP, 0 }) &&
	    walk__holds_code_address(walk, slot)) /* a stub that only picks the callee */
		return step_to(state, term__plus(sp, state->word), false);
	if (state->word == 8 && (outlook.last.flow == X86_CALL || is_aligned))
		return walk__step_established(walk, frame->kind == JIT_FRAME_SUSPECT);
	return walk__step_by_frame_pointer(walk, true, frame->kind == JIT_FRAME_SUSPECT);
}

bool walk__step_jit(struct walk *walk)
{
	struct state *state = &walk->state;
	struct unwind_space *space = walk->space;
	struct jit_frame frame = { 0 };

	if (space->describe)
		frame = space->describe(space, state->regs[UNWIND_IP] - state->in_call);
	if (frame.kind == JIT_FRAME_SIZED && (state->in_call || frame.body))
		return step_sized(walk, &frame);
	if (!walk->callee && state->input->code_size)
		return step_innermost(walk, &frame);
	if (frame.kind == JIT_FRAME_INTERPRETED)
		return step_interpreted(walk);
	if (state->in_call && is_python_trampoline(walk))
		return step_to(state, (struct term){ TERM_SUM, X86_SP, 16 },
			       state->regs[UNWIND_BP] == state->regs[UNWIND_SP]);
	return walk__step_by_frame_pointer(walk, true, frame.kind == JIT_FRAME_SUSPECT);
}
