/* How to undo one frame: what is known of the code at one address. */
#pragma once

#include "x86/registers.h"

enum rule_kind {
	RULE_NONE,
	RULE_SIMPLE, /* the fields of struct frame_rule say it all */
	RULE_COMPLEX, /* ask rules__cfi_row */
	RULE_SIGRETURN, /* a signal trampoline without an FDE: a sigcontext is at SP + cfa_offset */
	RULE_OUTERMOST, /* a process or thread entry */
	RULE_RUNTIME, /* the runtime that gave the rule takes the step */
	RULE_RETURN_IN_REGISTER, /* `cfa_reg` holds the return address, and there is no frame */
	RULE_UNKNOWABLE, /* in the middle of a change of stacks */
	RULE_MALFORMED,
};

/* The first three mark code without an FDE. */
enum rule_flag {
	RULE_BARE = 1,
	RULE_AT_ENTRY = 2, /* just past the file's entry point */
	RULE_AFTER_CLONE = 4, /* parent and child both run here; the child has zero in %rax */
	RULE_FIBER_ENTRY = 8, /* a fiber's function returns here, though nothing called it */
	RULE_INJECTED = 16, /* a signal handler made up the call: its caller was interrupted */
	RULE_FRAMED = 32, /* the frame pointer is set up, though the rule does not use it */
};

#define RULE_SAVED_COUNT 6
#define RULE_LOST INT16_MIN

/* The registers that a call preserves, in the order of `saved`. */
static inline const uint8_t *rule_saved_regs(uint8_t word)
{
	static const uint8_t regs[][RULE_SAVED_COUNT] = {
		{ REG_NUM_BP, REG_NUM_BX, REG_NUM_SI, REG_NUM_DI, REG_NUM_R12, REG_NUM_R13 },
		{ REG_NUM_BP, REG_NUM_BX, REG_NUM_R12, REG_NUM_R13, REG_NUM_R14, REG_NUM_R15 },
	};

	return regs[word == 8];
}

/* In a simple rule, the return address is in the word under the CFA. */
struct frame_rule {
	uint8_t kind; /* enum rule_kind */
	uint8_t flags; /* enum rule_flag */
	uint8_t cfa_reg;
	uint8_t word; /* of the image's code; 0 if it is not x86 */
	uint8_t helper, variant; /* of RULE_RUNTIME: which helper made it, and what that meant */
	int32_t cfa_offset;
	int16_t saved[RULE_SAVED_COUNT]; /* offsets from the CFA, 0 for unchanged, or RULE_LOST */
	uint32_t cost; /* of this lookup, in bytes of FDE or the like; 0 if it was cached */
};
