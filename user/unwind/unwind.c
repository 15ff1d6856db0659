#include "unwind/unwind.h"

#include "unwind/walk.h"

/* How far entry code moves the stack pointer, to align it and pass arguments, before it calls. */
#define ENTRY_SLACK 64
/* What a walk may spend on rules that were not cached. It bounds the time that one sample takes. */
#define MAX_COST (4 * MIB)

static const struct frame_rule NO_RULE;

/* Code just past an entry point may be another function, which has its caller on the stack. */
static bool is_process_entry(const struct state *state, const struct frame_rule *rule)
{
	uint64_t start = state->input->start_stack;

	if (!start)
		return rule->kind == RULE_NONE;
	if (rule->kind == RULE_SIMPLE && state->regs[rule->cfa_reg] + rule->cfa_offset <= start)
		return false;
	return state->regs[UNWIND_SP] - (start - ENTRY_SLACK) <= 2ULL * ENTRY_SLACK;
}

static bool is_outermost(const struct state *state, const struct frame_rule *rule)
{
	const struct unwind_input *input = state->input;
	uint64_t sp = state->regs[UNWIND_SP];

	if (rule->kind == RULE_OUTERMOST)
		return true;
	if (!(rule->flags & RULE_BARE))
		return false;
	if ((rule->flags & RULE_AFTER_CLONE) && !state->in_call && !state->regs[UNWIND_AX])
		return true;
	if (rule->flags & RULE_AT_ENTRY)
		return is_process_entry(state, rule);
	/* A call that never returns, made from where the thread's stack began: musl's clone. */
	return rule->kind == RULE_NONE && state->in_call && input->thread_stack &&
	       sp - input->thread_stack <= state->word;
}

struct frame_rule walk__rule_at(const struct walk *walk, const struct code_place *place,
				bool in_call)
{
	struct unwind_space *space = walk->space;

	if (!place->image)
		return NO_RULE;
	struct frame_rule rule =
		space->rules && place->serial
			? rules__find(space->rules, place->serial, &space->helpers, place->image,
				      place->file_off, in_call)
			: rules__derive(&space->helpers, place->image, place->file_off, in_call);

	return rule.word == walk->state.word ? rule : NO_RULE;
}

/* exit and sigreturn do not come back, so what follows their instruction is other code. */
static void stay_in_final_syscall(const struct walk *walk, struct code_place *place)
{
	struct code_place before = *place;
	struct cfi_row row;

	before.file_off--;
	struct frame_rule rule = walk__rule_at(walk, &before, true);

	if ((rule.kind == RULE_OUTERMOST && !rule.flags) ||
	    (rule.kind == RULE_COMPLEX && rules__cfi_row(before.image, before.file_off, &row) &&
	     row.is_signal_frame))
		*place = before;
}

static bool step_by_row(struct walk *walk, const struct code_place *place)
{
	struct cfi_row row;

	if (!rules__cfi_row(place->image, place->file_off, &row))
		return state__fail(&walk->state, STACK_BAD_FRAME);
	walk->cost += row.program_size;
	return state__step_row(&walk->state, &row);
}

static bool step_simple(struct state *state, const struct frame_rule *rule)
{
	if (!state__step_simple(state, rule))
		return false;
	state->in_call = !(rule->flags & RULE_INJECTED);
	return true;
}

/*
 * A function that has neither a rule nor a symbol, and never returns: musl's callers of main and of
 * a thread's function. If the only return address between it and the stack's top is the entry
 * code's, that is its caller.
 */
static bool step_to_entry(struct walk *walk, uint64_t top)
{
	struct state caller = walk->state;
	uint64_t slot = caller.regs[UNWIND_SP];
	struct code_place place;

	if (!caller.in_call || top - slot > ENTRY_SLACK)
		return false;
	while (slot < top && !walk__holds_code_address(walk, slot))
		slot += caller.word;
	caller.regs[UNWIND_SP] = top;
	if (slot != top - caller.word ||
	    !state__read_word(&caller, slot, &caller.regs[UNWIND_IP]) ||
	    !walk->space->find(walk->space, caller.regs[UNWIND_IP] - 1, &place))
		return false;
	struct frame_rule rule = walk__rule_at(walk, &place, true);

	if (!is_outermost(&caller, &rule))
		return false;
	walk->state = caller;
	return true;
}

static bool step_without_rule(struct walk *walk)
{
	const struct unwind_input *input = walk->state.input;

	return step_to_entry(walk, input->start_stack & ~15ULL) ||
	       step_to_entry(walk, input->thread_stack + walk->state.word) ||
	       walk__step_unproven(walk);
}

static bool keeps_frame_pointers(const struct unwind_helpers *helpers, const struct image *image)
{
	for (size_t i = 0; i < helpers->count; i++) {
		if (helpers->items[i]->keeps_frame_pointers &&
		    helpers->items[i]->keeps_frame_pointers(image))
			return true;
	}
	return false;
}

static bool is_end_of_fiber(const struct walk *walk, const struct code_place *callee)
{
	const struct unwind_helpers *helpers = &walk->space->helpers;

	if (walk->state.regs[UNWIND_IP] || walk->doubted || !callee->image)
		return false;
	for (size_t i = 0; i < helpers->count; i++) {
		if (helpers->items[i]->ends_fibers_with_zero &&
		    helpers->items[i]->ends_fibers_with_zero(callee->image))
			return true;
	}
	return false;
}

/* Moves to the caller. False at the end of the walk, whole or not. */
static bool step(struct walk *walk, const struct code_place *place)
{
	struct state *state = &walk->state;
	const struct frame_rule found = walk__rule_at(walk, place, state->in_call), *rule = &found;

	if (walk->doubted_unless_framed && place->image) {
		walk->doubted |= !keeps_frame_pointers(&walk->space->helpers, place->image);
		walk->doubted_unless_framed = false;
	}
	state->in_call &= !(rule->flags & RULE_FIBER_ENTRY);
	if (is_outermost(state, rule))
		return state__fail(state, walk->doubted ? STACK_NO_UNWIND_INFO : STACK_WHOLE);
	walk->cost += rule->cost;
	if (walk->cost > MAX_COST)
		return state__fail(state, STACK_TOO_DEEP);
	if (rule->flags & RULE_BARE && walk__has_code(walk) && walk__try_path_out(walk, false))
		return true;
	switch (rule->kind) {
	case RULE_SIMPLE:
		walk__learn_site(walk, place, rule);
		return step_simple(state, rule);
	case RULE_RUNTIME:
		return walk->space->helpers.items[rule->helper]->step_by_rule(walk, rule);
	case RULE_RETURN_IN_REGISTER:
		return state__step_in_place(state, rule->cfa_reg);
	case RULE_UNKNOWABLE:
		return state__fail(state, STACK_NO_UNWIND_INFO);
	case RULE_COMPLEX:
		return step_by_row(walk, place);
	case RULE_SIGRETURN:
		return state__step_sigcontext(state, state->regs[UNWIND_SP] + rule->cfa_offset);
	case RULE_NONE:
		return place->image ? step_without_rule(walk) : walk__step_jit(walk);
	default:
		return state__fail(state, STACK_BAD_FRAME);
	}
}

static bool locate(struct walk *walk, struct unwind_frame *frame)
{
	const struct state *state = &walk->state;

	*frame = (struct unwind_frame){
		.address = state->regs[UNWIND_IP] - state->in_call,
		.sp = state->regs[UNWIND_SP],
		.bp = state->known >> UNWIND_BP & 1 ? state->regs[UNWIND_BP] : 0,
	};
	frame->mapped = walk->space->find(walk->space, frame->address, &frame->place);
	if (!frame->mapped)
		frame->place = (struct code_place){ 0 };
	return frame->mapped;
}

enum stack_end unwind(const struct unwind_input *input, struct unwind_space *space,
		      struct unwind_frame *frames, size_t *count)
{
	struct walk walk = {
		.state = { .input = input, .word = input->is_32bit ? 4 : 8, .known = ~0U },
		.space = space,
	};

	for (size_t i = 0; i < UNWIND_REG_COUNT; i++)
		walk.state.regs[i] = state__wrap(&walk.state, input->regs[i]);
	*count = 1;
	if (!locate(&walk, &frames[0]))
		return STACK_NO_MAPPING;
	struct code_place place = frames[0].place;

	if (input->in_syscall && place.file_off)
		stay_in_final_syscall(&walk, &place);
	for (bool was_in_call = false;; was_in_call = walk.state.in_call) {
		bool has_stepped = step(&walk, &place);

		/* A handler or a fiber returns to a function's first byte, which follows no call.
		 */
		if (was_in_call && !walk.state.in_call) {
			frames[*count - 1].address++;
			frames[*count - 1].place.file_off++;
		}
		if (!has_stepped)
			return walk.state.failure;
		if (*count == STACK_MAX_FRAMES)
			return STACK_TOO_DEEP;
		if (!locate(&walk, &frames[*count]))
			return is_end_of_fiber(&walk, &place) ? STACK_WHOLE : STACK_NO_MAPPING;
		walk.callee = &frames[*count - 1];
		*count = walk__pass_sites(&walk, frames, *count + 1);
		place = frames[*count - 1].place;
	}
}
