/*
 * What a run of instructions does to the stack and to saved registers, in terms of the registers
 * before the run. Only moves, pushes, pops and constant adjustments are followed. Anything else
 * may change a register unnoticed, but the ABI has a function save such a register first and load
 * it back before it returns, and both of those are seen.
 */
#pragma once

#include "x86/decode.h"

#define STACK_EFFECT_REGS 16
#define STACK_EFFECT_MAX_STORES 16

enum term_kind {
	TERM_UNKNOWN,
	TERM_SUM, /* base + offset */
	TERM_LOAD, /* what memory held at base + offset */
};

struct term {
	uint8_t kind; /* enum term_kind */
	uint8_t base; /* a register; from STACK_EFFECT_REGS up, a stack pointer after realignment */
	int32_t offset;
};

/* Registers are numbered as in the encoding. */
struct stack_effect {
	struct term regs[STACK_EFFECT_REGS];
	struct {
		struct term address, value;
	} stores[STACK_EFFECT_MAX_STORES];
	uint8_t store_count;
	uint8_t realignments;
	uint8_t word;
};

struct stack_effect stack_effect__none(uint8_t word);
/* Calls and returns have no effect here. */
void stack_effect__apply(struct stack_effect *effect, const struct x86_insn *insn);
struct term stack_effect__load(const struct stack_effect *effect, struct term address);

static inline struct term term__plus(struct term term, int64_t distance)
{
	if (term.kind != TERM_SUM || __builtin_add_overflow(term.offset, distance, &term.offset))
		return (struct term){ 0 };
	return term;
}

static inline bool term__equals(struct term a, struct term b)
{
	return a.kind != TERM_UNKNOWN && a.kind == b.kind && a.base == b.base &&
	       a.offset == b.offset;
}
