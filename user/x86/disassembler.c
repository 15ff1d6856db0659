#include "x86/disassembler.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Capstone has an enum of the same name as decode.h's struct. */
#define x86_insn capstone_insn_id
#include <capstone/capstone.h>
#undef x86_insn

#if CS_API_MAJOR < 5
#error "Capstone 4 cannot decode AVX-512; scripts/install-deps installs version 5"
#endif

struct disassembler {
	csh handle;
	cs_insn *insn;
	uint8_t word;
};

struct disassembler *disassembler__new(uint8_t word, enum x86_syntax syntax)
{
	struct disassembler *self = xcalloc(1, sizeof(*self));

	self->word = word;
	if (cs_open(CS_ARCH_X86, word == 8 ? CS_MODE_64 : CS_MODE_32, &self->handle) ||
	    !(self->insn = cs_malloc(self->handle)))
		out_of_memory();
	cs_option(self->handle, CS_OPT_SYNTAX,
		  syntax == SYNTAX_INTEL ? CS_OPT_SYNTAX_INTEL : CS_OPT_SYNTAX_ATT);
	return self;
}

void disassembler__free(struct disassembler *self)
{
	if (!self)
		return;
	cs_free(self->insn, 1);
	cs_close(&self->handle);
	free(self);
}

static void spell(const cs_insn *insn, struct x86_text *out)
{
	const char *operands = insn->op_str;
	char *rest;
	int64_t value = (int64_t)strtoull(operands + (*operands == '$'), &rest, 10);

	/* Capstone spells a small negative constant of `mov` with twenty digits. */
	if (*operands == '$' && operands[1] != '-' && value < 0)
		snprintf(out->text, sizeof(out->text), "%s $%" PRId64 "%.100s", insn->mnemonic,
			 value, rest);
	else
		snprintf(out->text, sizeof(out->text), "%s%s%s", insn->mnemonic,
			 *operands ? " " : "", operands);
}

static void find_reference(const struct x86_insn *insn, uint64_t next, uint8_t word,
			   struct x86_text *out)
{
	bool transfers =
		insn->flow == X86_CALL || insn->flow == X86_BRANCH || insn->flow == X86_JUMP;

	if (transfers && !insn->has_modrm) {
		out->refers = REFERS_TO_CODE;
		out->reference = (next + insn->immediate) & (word == 8 ? UINT64_MAX : UINT32_MAX);
	} else if (insn->in_memory && insn->rm == X86_IP_BASE) {
		out->refers = REFERS_TO_MEMORY;
		out->reference = next + insn->displacement;
	}
}

struct x86_text disassembler__read(struct disassembler *self, const uint8_t *bytes, size_t size,
				   uint64_t address)
{
	struct cursor cursor = cursor__over(bytes, min_u64(size, X86_MAX_INSTRUCTION));
	struct x86_text out = { .size = 1, .text = "(unknown)" };
	struct x86_insn split;
	const cs_insn *insn = self->insn;

	out.is_known =
		cs_disasm_iter(self->handle, &bytes, &size, &(uint64_t){ address }, self->insn) &&
		insn->size <= X86_MAX_INSTRUCTION;
	if (x86__decode(&cursor, self->word, &split)) {
		out.size = split.size;
		out.flow = split.flow;
		find_reference(&split, address + split.size, self->word, &out);
	} else if (out.is_known) {
		out.size = insn->size;
	}
	/* Capstone does not know that these two have operands. */
	out.is_known = out.is_known && (insn->size == out.size || insn->id == X86_INS_UD0 ||
					insn->id == X86_INS_UD1);
	if (out.is_known) {
		out.is_system_call = insn->id == X86_INS_SYSCALL || insn->id == X86_INS_INT;
		spell(insn, &out);
	}
	return out;
}
