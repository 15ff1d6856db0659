/* The registers that unwinding follows. */
#pragma once

#include "base/util.h"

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
