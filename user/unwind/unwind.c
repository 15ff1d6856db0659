#include "unwind/unwind.h"

#include "unwind/state.h"

/* How far entry code moves the stack pointer, to align it and pass arguments, before it calls. */
#define ENTRY_SLACK 64
/* What a walk may spend on rules that were not cached. It bounds the time that one sample takes. */
#define MAX_COST (4 * MIB)
#define MAX_SEARCHED_WORDS 1024

struct walk {
	struct state state;
	struct unwind_space *space;
	bool doubted; /* a frame pointer may have led past a caller */
	size_t cost, searched_words;
};

static const struct frame_rule NO_RULE;

static bool is_code(struct walk *walk, uint64_t return_address)
{
	struct code_place place;

	return return_address && walk->space->find(walk->space, return_address - 1, &place);
}

static bool holds_code_address(struct walk *walk, uint64_t slot)
{
	uint64_t value;

	return state__read_word(&walk->state, slot, &value) && is_code(walk, value);
}

/* Whether the frame pointer leads to a saved frame pointer and a return address. */
static bool has_frame_record(struct walk *walk)
{
	struct state *state = &walk->state;
	uint64_t bp;

	return state__reg(state, UNWIND_BP, &bp) && bp >= state->regs[UNWIND_SP] &&
	       bp % state->word == 0 && holds_code_address(walk, bp + state->word);
}

/* A caller that the frame pointer skips has left its return address somewhere under it. */
static bool may_skip_caller(struct walk *walk)
{
	const struct state *state = &walk->state;

	for (uint64_t slot = state->regs[UNWIND_SP]; slot < state->regs[UNWIND_BP];
	     slot += state->word) {
		if (++walk->searched_words > MAX_SEARCHED_WORDS || holds_code_address(walk, slot))
			return true;
	}
	return false;
}

/*
 * For code of which nothing is known. A function that has made a call is taken to have set up its
 * frame pointer. One that was interrupted may not have: its return address is then on top of the
 * stack, but so may a stale one be, and the two cannot be told apart. Code `is_suspect` if its
 * instructions were examined in vain: it is no compiler's ordinary output.
 */
static bool step_by_frame_pointer(struct walk *walk, bool is_anonymous, bool is_suspect)
{
	struct state *state = &walk->state;
	uint64_t sp = state->regs[UNWIND_SP], bp = state->regs[UNWIND_BP], top;
	int16_t word = state->word;
	struct frame_rule rule = {
		.cfa_reg = UNWIND_BP,
		.cfa_offset = 2 * word,
		.saved = { -2 * word, RULE_LOST, RULE_LOST, RULE_LOST, RULE_LOST, RULE_LOST },
	};

	if (!state->in_call && sp != bp) {
		if (!state__read_word(state, sp, &top))
			return false;
		if (top == bp && holds_code_address(walk, sp + word)) { /* just after the push */
			rule = (struct frame_rule){ .cfa_reg = UNWIND_SP, .cfa_offset = 2 * word };
			return state__step_simple(state, &rule);
		}
		if (is_code(walk, top) && is_anonymous && !has_frame_record(walk)) {
			rule = (struct frame_rule){ .cfa_reg = UNWIND_SP, .cfa_offset = word };
			return state__step_simple(state, &rule);
		}
		walk->doubted |= is_code(walk, top);
	}
	state->failure = STACK_NO_UNWIND_INFO;
	if (has_frame_record(walk)) {
		walk->doubted |= is_suspect && may_skip_caller(walk);
		return state__step_simple(state, &rule);
	}
	return state->failure == STACK_BAD_FRAME ? state__fail(state, STACK_NO_UNWIND_INFO) : false;
}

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
	if (!rule->flags)
		return false;
	if ((rule->flags & RULE_AFTER_CLONE) && !state->in_call && !state->regs[UNWIND_AX])
		return true;
	if (rule->flags & RULE_AT_ENTRY)
		return is_process_entry(state, rule);
	/* A call that never returns, made from where the thread's stack began: musl's clone. */
	return rule->kind == RULE_NONE && state->in_call && input->thread_stack &&
	       sp - input->thread_stack <= state->word;
}

static const struct frame_rule *rule_at(const struct state *state, const struct code_place *place,
					bool in_call)
{
	if (!place->image)
		return &NO_RULE;
	const struct frame_rule *rule = image__frame_rule(place->image, place->file_off, in_call);

	return rule->word == state->word ? rule : &NO_RULE;
}

/* exit and sigreturn do not come back, so what follows their instruction is other code. */
static void stay_in_final_syscall(const struct state *state, struct code_place *place)
{
	struct code_place before = { .image = place->image, .file_off = place->file_off - 1 };
	const struct frame_rule *rule = rule_at(state, &before, true);
	struct cfi_row row;

	if ((rule->kind == RULE_OUTERMOST && !rule->flags) ||
	    (rule->kind == RULE_COMPLEX && image__cfi_row(before.image, before.file_off, &row) &&
	     row.is_signal_frame))
		*place = before;
}

static bool step_by_row(struct walk *walk, const struct code_place *place)
{
	struct cfi_row row;

	if (!image__cfi_row(place->image, place->file_off, &row))
		return state__fail(&walk->state, STACK_BAD_FRAME);
	walk->cost += row.program_size;
	return state__step_row(&walk->state, &row);
}

/* Moves to the caller. False at the end of the walk, whole or not. */
static bool step(struct walk *walk, const struct code_place *place)
{
	struct state *state = &walk->state;
	const struct frame_rule *rule = rule_at(state, place, state->in_call);

	if (is_outermost(state, rule))
		return state__fail(state, walk->doubted ? STACK_NO_UNWIND_INFO : STACK_WHOLE);
	walk->cost += rule->cost;
	if (walk->cost > MAX_COST)
		return state__fail(state, STACK_TOO_DEEP);
	switch (rule->kind) {
	case RULE_SIMPLE:
		return state__step_simple(state, rule);
	case RULE_COMPLEX:
		return step_by_row(walk, place);
	case RULE_SIGRETURN:
		return state__step_sigcontext(state, state->regs[UNWIND_SP] + rule->cfa_offset);
	case RULE_NONE:
		return step_by_frame_pointer(walk, !place->image, rule->flags & RULE_EXAMINED);
	default:
		return state__fail(state, STACK_BAD_FRAME);
	}
}

static bool locate(struct walk *walk, struct unwind_frame *frame)
{
	const struct state *state = &walk->state;

	*frame = (struct unwind_frame){ .address = state->regs[UNWIND_IP] - state->in_call };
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
		stay_in_final_syscall(&walk.state, &place);
	for (bool was_in_call = false; step(&walk, &place); was_in_call = walk.state.in_call) {
		/* A handler returns to the first byte of the trampoline, which follows no call. */
		if (was_in_call && !walk.state.in_call) {
			frames[*count - 1].address++;
			frames[*count - 1].place.file_off++;
		}
		if (*count == STACK_MAX_FRAMES)
			return STACK_TOO_DEEP;
		if (!locate(&walk, &frames[*count]))
			return STACK_NO_MAPPING;
		place = frames[(*count)++].place;
	}
	return walk.state.failure;
}
