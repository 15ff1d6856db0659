/* Splits x86 code into instructions: their length, operands and effect on control flow. */
#pragma once

#include "base/cursor.h"

enum x86_flow {
	X86_NEXT,
	X86_CALL,
	X86_BRANCH, /* conditional */
	X86_JUMP,
	X86_JUMP_INDIRECT,
	X86_RETURN,
	X86_STOP, /* a trap or a far transfer */
};

#define X86_SP 4
#define X86_BP 5
#define X86_NO_BASE 16 /* an absolute address */
#define X86_IP_BASE 17

/* Registers are numbered as in the encoding. */
struct x86_insn {
	uint8_t size;
	uint8_t map; /* 0 for one-byte opcodes, 1 after 0f, 2 after 0f 38, 3 after 0f 3a */
	uint8_t opcode;
	uint8_t rex;
	bool full_width; /* the operands are as wide as an address */
	bool has_modrm;
	bool in_memory; /* `rm` is a base register, not the operand itself */
	bool indexed;
	uint8_t reg, rm;
	int32_t displacement;
	int64_t immediate; /* for a direct transfer, the distance from the next instruction */
	enum x86_flow flow;
};

/* Decodes at the cursor and moves past. `word` is 4 or 8. False if cut short or not understood. */
bool x86__decode(struct cursor *c, uint8_t word, struct x86_insn *insn);
/* A no-op or int3, as found between functions. */
bool x86__is_padding(const struct x86_insn *insn);
/* Whether some call instruction could end exactly at the end of these bytes. */
bool x86__ends_with_call(const uint8_t *bytes, size_t size, uint8_t word);
