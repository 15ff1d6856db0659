/* Runs an FDE's call frame instructions, to learn how to undo the frame at one address. */
#pragma once

#include "object/eh_frame.h"

/* Registers are numbered as DWARF does for x86_64, in 32-bit code too. */
enum reg {
	REG_NUM_AX,
	REG_NUM_DX,
	REG_NUM_CX,
	REG_NUM_BX,
	REG_NUM_SI,
	REG_NUM_DI,
	REG_NUM_BP,
	REG_NUM_SP,
	REG_NUM_R12 = 12,
	REG_NUM_R13,
	REG_NUM_R14,
	REG_NUM_R15,
	REG_NUM_IP,
	REG_NUM_COUNT
};

/* From an instruction's numbering, which is also DWARF's for i386, up to 15. */
static inline enum reg reg_from_opcode(unsigned int number)
{
	static const uint8_t low[] = { REG_NUM_AX, REG_NUM_CX, REG_NUM_DX, REG_NUM_BX,
				       REG_NUM_SP, REG_NUM_BP, REG_NUM_SI, REG_NUM_DI };

	return number < 8 ? low[number] : number;
}

/* REG_NUM_COUNT for a register that is not tracked. */
static inline enum reg reg_from_dwarf(uint64_t number, uint8_t word)
{
	if (word == 8)
		return min_u64(number, REG_NUM_COUNT);
	if (number < 8)
		return reg_from_opcode(number);
	return number == 8 ? REG_NUM_IP : REG_NUM_COUNT;
}

/* CFA is the canonical frame address: the caller's stack pointer, unless a rule says otherwise. */
enum cfi_how {
	CFI_SAME,
	CFI_UNDEFINED,
	CFI_AT_OFFSET, /* in memory at CFA + offset */
	CFI_IS_OFFSET, /* CFA + offset */
	CFI_REGISTER, /* reg + offset */
	CFI_AT_EXPRESSION,
	CFI_IS_EXPRESSION,
};

struct cfi_value {
	uint8_t how; /* enum cfi_how */
	uint8_t reg;
	uint32_t expression_size;
	int64_t offset;
	const uint8_t *expression; /* inside the eh_frame */
};

struct cfi_row {
	struct cfi_value cfa; /* CFI_REGISTER or CFI_IS_EXPRESSION */
	struct cfi_value regs[REG_NUM_COUNT];
	bool is_signal_frame;
	uint32_t program_size; /* a measure of what the row cost to find */
};

/* `range` holds `vaddr`. False if the instructions are malformed. */
bool cfi__row(const struct eh_frame *eh, const struct fde_range *range, uint64_t vaddr,
	      struct cfi_row *row);
