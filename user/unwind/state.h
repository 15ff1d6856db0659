/* What a walk knows about the frame that it stands in, and its view of the thread's memory. */
#pragma once

#include "unwind/unwind.h"

_Static_assert((int)UNWIND_REG_COUNT == REG_NUM_COUNT && (int)UNWIND_SP == REG_NUM_SP &&
		       (int)UNWIND_BX == REG_NUM_BX && (int)UNWIND_IP == REG_NUM_IP,
	       "rules and samples number registers alike");

struct state {
	const struct unwind_input *input;
	uint64_t regs[UNWIND_REG_COUNT];
	uint32_t known; /* a bit for each register */
	uint8_t word;
	bool in_call; /* the instruction pointer is a return address */
	enum stack_end failure; /* why the latest function that returned false did so */
};

static inline bool state__fail(struct state *state, enum stack_end why)
{
	state->failure = why;
	return false;
}

/* Cuts a value to the thread's word size. */
static inline uint64_t state__wrap(const struct state *state, uint64_t value)
{
	return state->word == 4 ? (uint32_t)value : value;
}

static inline bool state__reg(struct state *state, unsigned int reg, uint64_t *value)
{
	if (reg >= UNWIND_REG_COUNT || !(state->known >> reg & 1))
		return state__fail(state, STACK_BAD_FRAME);
	*value = state->regs[reg];
	return true;
}

static inline bool stack_copy__holds(const struct stack_copy *copy, uint64_t address, size_t size)
{
	return address >= copy->address && size <= copy->size &&
	       address - copy->address <= copy->size - size;
}

static inline bool stack_copy__is_hole(const struct stack_copy *copy, uint64_t address)
{
	uint64_t page =
		(address - copy->address + copy->address % UNWIND_PAGE_SIZE) / UNWIND_PAGE_SIZE;

	return copy->holes && (copy->holes[page / 64] >> page % 64 & 1);
}

/* Why an address that no copy holds could not be read. */
enum stack_end state__explain_miss(const struct state *state, uint64_t address);

/* Reads 1 to 8 bytes. */
static inline bool state__read(struct state *state, uint64_t address, size_t size, uint64_t *value)
{
	const struct stack_copy *copy = &state->input->copies[0];

	if (!stack_copy__holds(copy, address, size) && !stack_copy__holds(++copy, address, size))
		return state__fail(state, state__explain_miss(state, address));
	if (stack_copy__is_hole(copy, address) || stack_copy__is_hole(copy, address + size - 1))
		return state__fail(state, STACK_COPY_FAILED);
	const uint8_t *bytes = copy->bytes + (address - copy->address);

	*value = 0;
	if (size == 8) /* a constant size makes this one load */
		memcpy(value, bytes, 8);
	else
		memcpy(value, bytes, size);
	return true;
}

static inline bool state__read_word(struct state *state, uint64_t address, uint64_t *value)
{
	return state__read(state, address, state->word, value);
}

/* These move to the caller's frame. After a failure, only `failure` is of use. */
bool state__step_simple(struct state *state, const struct frame_rule *rule);
bool state__step_in_place(struct state *state, unsigned int return_reg);
bool state__step_sigcontext(struct state *state, uint64_t address);
bool state__step_row(struct state *state, const struct cfi_row *row);

/* Evaluates a DWARF expression, with `*first` on its stack unless that is NULL. */
bool state__evaluate(struct state *state, const struct cfi_value *rule, const uint64_t *first,
		     uint64_t *result);
