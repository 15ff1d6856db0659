/* HotSpot keeps no frame pointer in compiled code, but tells the size of each frame. */
#include "runtime/hotspot/hotspot.h"
#include "unwind/walk.h"

#define MAX_ARGUMENTS_SIZE 4096
#define MAX_ADAPTER_ROOM 256 /* less than its saved registers take */
#define MAX_CHECK_SIZE 36 /* of the instructions before one of an adapter's branches */

/* The rule for an interrupted frame that has `frame->size` only within the function's body. */
static struct frame_rule sized_rule(const struct walk *walk, const struct jit_frame *frame)
{
	const struct state *state = &walk->state;
	uint64_t ip = state->regs[UNWIND_IP],
		 ahead = ip < frame->body ? frame->body - ip : SIZE_MAX;
	struct x86_path path = x86_path__to_exit(walk__next_bytes(walk, ahead), state->word);
	struct term sp = path.effect.regs[X86_SP];

	if (ip < frame->body)
		return path.end == ahead || path.last.flow == X86_CALL
			       ? x86_path__frame_of_size(&path, frame->size)
			       : (struct frame_rule){ 0 };
	if (path.last.flow == X86_RETURN ||
	    (sp.base == X86_SP && sp.offset == (int64_t)frame->size - state->word))
		return x86_path__exit(&path);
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
		rule = sized_rule(walk, frame);
	return rule.kind ? walk__step_by(walk, rule) : walk__step_unproven(walk);
}

static bool is_compiled(struct walk *walk)
{
	return walk->space->describe(walk->space, walk->state.regs[UNWIND_IP] - 1).kind ==
	       JIT_FRAME_SIZED;
}

/* An adapter may have made room for arguments between the caller's frame and this one. */
static bool restore_callers_sp(struct state *state, uint64_t caller_sp)
{
	if (caller_sp - state->regs[UNWIND_SP] > MAX_ARGUMENTS_SIZE)
		return state__fail(state, STACK_NO_UNWIND_INFO);
	state->regs[UNWIND_SP] = caller_sp;
	return true;
}

static bool step_interpreted(struct walk *walk)
{
	struct state *state = &walk->state;
	uint64_t bp, caller_sp;

	if (!state__reg(state, UNWIND_BP, &bp) || !state__read_word(state, bp - 8, &caller_sp) ||
	    !walk__step_established(walk))
		return state__fail(state, STACK_NO_UNWIND_INFO);
	return restore_callers_sp(state, caller_sp);
}

/* Until a method's frame holds its caller's stack pointer, %r13 does. */
static bool step_from_entry(struct walk *walk, struct frame_rule rule)
{
	uint64_t caller_sp = walk->state.regs[UNWIND_R13];

	return walk__step_by(walk, rule) &&
	       (!is_compiled(walk) || restore_callers_sp(&walk->state, caller_sp));
}

static bool step_in_interpreter(struct walk *walk)
{
	struct state *state = &walk->state;

	if (!walk__has_code(walk))
		return step_interpreted(walk);
	struct frame_rule rule = walk__rule_ahead(walk);

	if (walk__try_path_out(walk, true))
		return true;
	if (state->regs[UNWIND_SP] == state->regs[UNWIND_BP])
		return step_from_entry(walk, frame_rule__plain(REG_NUM_BP, 16, true, 8));
	if (rule.kind && rule.cfa_reg != REG_NUM_BP)
		return step_from_entry(walk, rule);
	/* A call leaves its return address there long before the callee has a frame. */
	if (walk__holds_code_address(walk, state->regs[UNWIND_SP]))
		return step_from_entry(walk, frame_rule__plain(REG_NUM_SP, 8, false, 8));
	walk->doubted |= walk__may_hold_caller(walk, state->regs[UNWIND_BP], false);
	return step_interpreted(walk);
}

/*
 * An adapter first checks its target, then moves the return address to make room for arguments, and
 * from then on has a compiled caller's stack pointer in %r13. Returns 0 if that cannot be told.
 */
static uint64_t sp_before_adapter(struct walk *walk, const struct x86_path *path)
{
	const uint64_t *regs = walk->state.regs;
	struct cursor soon = walk__next_bytes(walk, MAX_CHECK_SIZE);
	uint64_t sp;

	if (path->last.flow == X86_NEXT || path->last.flow == X86_JUMP_INDIRECT)
		return walk__evaluate(walk, path->effect.regs[REG_NUM_R13], &sp) &&
				       sp - regs[UNWIND_SP] <= MAX_ADAPTER_ROOM
			       ? sp
			       : 0;
	/* The way into compiled code has a branch too, just before its end. */
	if (x86_path__to_loaded_exit(soon, 8).last.flow == X86_NEXT ||
	    x86_path__to_exit(walk__next_bytes(walk, SIZE_MAX), 8).last.flow == X86_JUMP_INDIRECT)
		return 0;
	return walk__evaluate(walk, path->effect.regs[X86_SP], &sp) && sp == regs[UNWIND_SP]
		       ? sp + 8
		       : 0;
}

/* It calls only to mend its caller's code, with every register on the stack. */
static bool step_from_adapter(struct walk *walk)
{
	struct state *state = &walk->state;

	if (!walk__has_code(walk))
		return state__fail(state, STACK_NO_UNWIND_INFO);
	struct x86_path path = x86_path__to_loaded_exit(walk__next_bytes(walk, SIZE_MAX), 8);
	struct frame_rule rule = x86_path__exit(&path);
	uint64_t caller_sp = sp_before_adapter(walk, &path);

	if (!rule.kind || !walk__step_by(walk, rule) ||
	    !walk__is_code(walk, state->regs[UNWIND_IP]))
		return state__fail(state, STACK_NO_UNWIND_INFO);
	/* The interpreter pushes its return address, and its frame pointer leads on. */
	if (!is_compiled(walk))
		return true;
	return walk__follows_call(walk, state->regs[UNWIND_IP]) != ANSWER_NO
		       ? restore_callers_sp(state, caller_sp)
		       : state__fail(state, STACK_NO_UNWIND_INFO);
}

/* Its caller has pushed the arguments, and pops them afterwards. */
static bool step_from_pushed_arguments(struct walk *walk, const struct jit_frame *frame)
{
	if (!walk__try_instructions(walk))
		return state__fail(&walk->state, STACK_NO_UNWIND_INFO);
	walk->state.regs[UNWIND_SP] += frame->size;
	return true;
}

/* The stub that guards a method's entry pushes -1 before it makes its frame. */
static bool try_entry_barrier(struct walk *walk)
{
	struct frame_rule rule = frame_rule__plain(REG_NUM_BP, 24, true, 8);
	struct state trial = walk->state;
	uint64_t bp, mark;

	rule.saved[0] = -24;
	return state__reg(&trial, UNWIND_BP, &bp) && state__read_word(&trial, bp + 8, &mark) &&
	       mark == UINT64_MAX && walk__try_step(walk, &rule);
}

static bool try_frameless(struct walk *walk)
{
	struct frame_rule rule = frame_rule__plain(REG_NUM_SP, 8, false, 8);

	return walk__try_step(walk, &rule);
}

static enum help step_jit(struct walk *walk)
{
	const struct state *state = &walk->state;
	struct unwind_space *space = walk->space;

	if (!space->describe)
		return HELP_NONE;
	struct jit_frame frame = space->describe(space, state->regs[UNWIND_IP] - state->in_call);

	/* A virtual thread whose callers are still on the heap returns to a stub that fetches them.
	 */
	if (frame.is_stub && state->in_call &&
	    walk__follows_call(walk, state->regs[UNWIND_IP]) == ANSWER_NO)
		walk->doubted = true;
	if (state->in_call ? frame.is_stub && try_entry_barrier(walk)
			   : frame.kind == JIT_FRAME_NONE && try_frameless(walk))
		return HELP_STEPPED;
	if (frame.kind == JIT_FRAME_SIZED && (state->in_call || frame.body))
		return help__from_step(step_sized(walk, &frame));
	if (frame.kind == JIT_FRAME_INTERPRETED)
		return help__from_step(step_in_interpreter(walk));
	if (frame.kind == JIT_FRAME_ADAPTER)
		return help__from_step(step_from_adapter(walk));
	if (frame.kind == JIT_FRAME_PUSHED_ARGUMENTS)
		return help__from_step(step_from_pushed_arguments(walk, &frame));
	return HELP_NONE;
}

const struct unwind_helper hotspot_unwind_helper = { .step_jit = step_jit };
