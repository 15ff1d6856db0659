/* Instructions as text. decode.h says where each ends and leads; Capstone spells it. */
#pragma once

#include "x86/decode.h"

#define X86_MAX_INSTRUCTION 15

enum x86_syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL,
};

struct x86_text {
	uint8_t size; /* at least 1 */
	bool is_known; /* else the text is `(unknown)` */
	bool is_system_call;
	enum x86_flow flow;
	enum {
		REFERS_TO_NOTHING,
		REFERS_TO_CODE, /* it jumps to `reference`, or calls it */
		REFERS_TO_MEMORY, /* an operand is there, counted from the instruction pointer */
	} refers;
	uint64_t reference;
	char text[200];
};

struct disassembler;

/* `word` is 4 or 8. */
struct disassembler *disassembler__new(uint8_t word, enum x86_syntax syntax);
void disassembler__free(struct disassembler *self);
DEFINE_AUTO(disassembler__free, struct disassembler)

/* The instruction at the start of these bytes, of which there must be one or more. */
struct x86_text disassembler__read(struct disassembler *self, const uint8_t *bytes, size_t size,
				   uint64_t address);
