#include "unwind/state.h"

#include <dwarf.h>

/* An address further than this past a copy is a wild one, not a deep frame. */
#define MAX_STACK_SIZE (256 * MIB)

enum stack_end state__explain_miss(const struct state *state, uint64_t address)
{
	const struct unwind_input *input = state->input;

	if (!input->copies[0].size)
		return STACK_COPY_FAILED;
	for (size_t i = 0; i < ARRAY_SIZE(input->copies); i++) {
		const struct stack_copy *copy = &input->copies[i];
		bool has_top = stack_copy__holds(copy, input->start_stack - 1, 1) ||
			       stack_copy__holds(copy, input->thread_stack - 1, 1);

		if (copy->size && !has_top && address - copy->address < MAX_STACK_SIZE)
			return STACK_COPY_LIMIT;
	}
	/* The walk is sound so far, but has come to a stack that was not copied. */
	uint64_t sp = state->regs[UNWIND_SP];

	if (address - sp < MAX_STACK_SIZE && !stack_copy__holds(&input->copies[0], sp, 0) &&
	    !stack_copy__holds(&input->copies[1], sp, 0))
		return STACK_COPY_FAILED;
	return STACK_BAD_FRAME;
}

static uint32_t preserved_by_calls(uint8_t word)
{
	uint32_t common = 1U << UNWIND_BX | 1U << UNWIND_BP | 1U << UNWIND_SP | 1U << UNWIND_IP;

	return common | (word == 8 ? 0xfU << REG_NUM_R12 : 1U << UNWIND_SI | 1U << UNWIND_DI);
}

bool state__step_simple(struct state *state, const struct frame_rule *rule)
{
	const uint8_t *regs = rule_saved_regs(state->word);
	uint64_t cfa, sp = state->regs[UNWIND_SP];

	if (!state__reg(state, rule->cfa_reg, &cfa))
		return false;
	cfa = state__wrap(state, cfa + rule->cfa_offset);
	if (cfa <= sp)
		return state__fail(state, STACK_BAD_FRAME);
	if (!state__read_word(state, cfa - state->word, &state->regs[UNWIND_IP]))
		return false;
	for (size_t i = 0; i < RULE_SAVED_COUNT; i++) {
		uint64_t slot = cfa + rule->saved[i];

		if (!rule->saved[i])
			continue;
		if (rule->saved[i] != RULE_LOST &&
		    state__read_word(state, slot, &state->regs[regs[i]]))
			state->known |= 1U << regs[i];
		else if (rule->saved[i] == RULE_LOST || slot >= sp) /* else it has been popped */
			state->known &= ~(1U << regs[i]);
	}
	state->regs[UNWIND_SP] = cfa;
	state->known &= preserved_by_calls(state->word);
	state->in_call = true;
	return true;
}

/* Only an interrupted frame has its registers, so this cannot repeat. */
bool state__step_in_place(struct state *state, unsigned int return_reg)
{
	if (state->in_call || !state__reg(state, return_reg, &state->regs[UNWIND_IP]))
		return state__fail(state, STACK_BAD_FRAME);
	state->known &= 1U << UNWIND_BP | 1U << UNWIND_SP | 1U << UNWIND_IP;
	state->in_call = true;
	return true;
}

/*
 * In the epilogue of a realigned frame, gcc goes on locating saved registers by the frame pointer
 * after it has popped them all. The frame pointer is then outside the frame.
 */
static bool is_outdated(const struct state *state, const struct cfi_value *rule, uint64_t cfa)
{
	uint64_t bp = state->regs[UNWIND_BP];

	return !state->in_call && rule->expression_size &&
	       rule->expression[0] == (state->word == 8 ? DW_OP_breg6 : DW_OP_breg5) &&
	       (bp >= cfa || bp < state->regs[UNWIND_SP]);
}

static bool recover(struct state *state, const struct cfi_row *row, unsigned int reg, uint64_t cfa,
		    uint64_t *value)
{
	const struct cfi_value *rule = &row->regs[reg];
	uint64_t slot;

	switch (rule->how) {
	case CFI_SAME:
		if (reg == UNWIND_SP) {
			*value = cfa;
			return true;
		}
		if (reg == UNWIND_IP || !(preserved_by_calls(state->word) >> reg & 1))
			break;
		return state__reg(state, reg, value);
	case CFI_AT_OFFSET:
		return state__read_word(state, state__wrap(state, cfa + rule->offset), value);
	case CFI_IS_OFFSET:
		*value = state__wrap(state, cfa + rule->offset);
		return true;
	case CFI_REGISTER:
		return state__reg(state, rule->reg, value);
	case CFI_IS_EXPRESSION:
		return state__evaluate(state, rule, &cfa, value);
	case CFI_AT_EXPRESSION:
		if (reg != UNWIND_IP && reg != UNWIND_SP && is_outdated(state, rule, cfa))
			return state__reg(state, reg, value);
		return state__evaluate(state, rule, &cfa, &slot) &&
		       state__read_word(state, slot, value);
	default:
		break;
	}
	return state__fail(state, STACK_BAD_FRAME);
}

static bool compute_cfa(struct state *state, const struct cfi_value *rule, uint64_t *cfa)
{
	if (rule->how == CFI_IS_EXPRESSION)
		return state__evaluate(state, rule, NULL, cfa);
	if (!state__reg(state, rule->reg, cfa))
		return false;
	*cfa = state__wrap(state, *cfa + rule->offset);
	return true;
}

bool state__step_row(struct state *state, const struct cfi_row *row)
{
	struct state caller = *state;
	uint64_t cfa;

	if (!compute_cfa(state, &row->cfa, &cfa))
		return false;
	caller.known = 0;
	for (unsigned int reg = 0; reg < UNWIND_REG_COUNT; reg++) {
		if (recover(state, row, reg, cfa, &caller.regs[reg]))
			caller.known |= 1U << reg;
		else if (reg == UNWIND_SP || reg == UNWIND_IP)
			return false;
	}
	/*
	 * A signal may have changed stacks, and so may longjmp or a context switch, which give the
	 * stack pointer a rule of its own. vfork holds its return address in a register and has no
	 * frame at all. Neither of the last two makes calls in that state.
	 */
	bool may_stay = !state->in_call && row->regs[UNWIND_IP].how == CFI_REGISTER;
	bool may_switch =
		row->is_signal_frame || (!state->in_call && row->regs[UNWIND_SP].how != CFI_SAME);
	int movement = compare_u64(caller.regs[UNWIND_SP], state->regs[UNWIND_SP]);

	if (movement < 0 ? !may_switch : movement == 0 && !may_stay)
		return state__fail(state, STACK_BAD_FRAME);
	caller.in_call = !row->is_signal_frame;
	*state = caller;
	return true;
}

bool state__step_sigcontext(struct state *state, uint64_t address)
{
	/* Where struct sigcontext keeps each register, in words. */
	static const uint8_t slots_64[UNWIND_REG_COUNT] = { 13, 12, 14, 11, 9, 8, 10, 15, 0,
							    1,	2,  3,	4,  5, 6, 7,  16 };
	static const uint8_t slots_32[UNWIND_REG_COUNT] = { 11, 9, 10,
							    8,	5, 4,
							    6,	7, [UNWIND_IP] = 14 };
	const uint8_t *slots = state->word == 8 ? slots_64 : slots_32;

	for (size_t reg = 0; reg < UNWIND_REG_COUNT; reg++) {
		if (!state__read_word(state, address + (size_t)slots[reg] * state->word,
				      &state->regs[reg]))
			return false;
	}
	state->known = ~0U;
	state->in_call = false;
	return true;
}
