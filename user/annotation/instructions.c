#include "annotation/instructions.h"

#include <inttypes.h>

#define NO_JUMP UINT32_MAX

struct reader {
	struct annotation *annotation;
	struct code_file *file;
	const struct function_bytes *code;
};

static char *name_hole(const struct reader *reader, const struct link_hole *hole, uint64_t more)
{
	if (hole->name)
		return spell_symbol(hole->name, (int64_t)(hole->value + more));
	return code_file__name(reader->file, hole->value + more);
}

static bool leaves_through_memory(const struct x86_text *text)
{
	return text->refers == REFERS_TO_MEMORY &&
	       (text->flow == X86_CALL || text->flow == X86_JUMP_INDIRECT);
}

/* In a module the operand is still 0, and only the hole says what it will be. */
static char *spell_unlinked(const struct reader *reader, struct instruction *instruction,
			    const struct x86_text *text, const struct link_hole *hole)
{
	uint64_t next = reader->code->vaddr + instruction->offset + instruction->size;
	AUTO(free) char *name = name_hole(reader, hole, hole->is_relative ? next - hole->vaddr : 0);
	const char *operand = strrchr(text->text, ' ');

	if (text->refers != REFERS_TO_CODE || !operand)
		return xasprintf("%s  # <%s>", text->text, name ?: "filled in when loaded");
	if (name)
		instruction->callee = annotation__keep(reader->annotation, name);
	return xasprintf("%.*s <%s>", (int)(operand - text->text), text->text,
			 name ?: "filled in when loaded");
}

/* Sets `jump` to the offset that it leads to, if that is inside the function. */
static char *spell(const struct reader *reader, struct instruction *instruction,
		   const struct x86_text *text, uint32_t *jump)
{
	const struct function_bytes *code = reader->code;
	const struct link_table *links = code_file__links(reader->file);
	const struct link_hole *hole =
		link_table__hole(links, code->vaddr + instruction->offset, instruction->size);
	uint64_t into = text->reference - code->address, vaddr = code->vaddr + into;

	if (hole)
		return spell_unlinked(reader, instruction, text, hole);
	if (text->refers == REFERS_TO_NOTHING)
		return xstrdup(text->text);
	if (text->refers == REFERS_TO_CODE && into < code->size &&
	    (into || text->flow != X86_CALL)) {
		*jump = into;
		return xasprintf("%s <+0x%" PRIx64 ">", text->text, into);
	}
	const struct link_hole *slot = link_table__hole(links, vaddr, 1);
	AUTO(free)
	char *name = slot ? name_hole(reader, slot, 0) : code_file__name(reader->file, vaddr);

	if (name && (text->refers == REFERS_TO_CODE || (slot && leaves_through_memory(text))))
		instruction->callee = annotation__keep(reader->annotation, name);
	if (text->refers == REFERS_TO_CODE)
		return name ? xasprintf("%s <%s>", text->text, name) : xstrdup(text->text);
	if (!name)
		return xasprintf("%s  # 0x%" PRIx64, text->text, text->reference);
	return xasprintf("%s  # 0x%" PRIx64 " <%s%s>", text->text, text->reference, name,
			 slot ? "@got" : "");
}

struct instruction *annotation__instruction_at(const struct annotation *annotation, uint64_t offset)
{
	size_t count = vec_count_up_to(&annotation->instructions, offset, offset);
	struct instruction *found = count ? &annotation->instructions.items[count - 1] : NULL;

	return found && offset - found->offset < found->size ? found : NULL;
}

void annotation__disassemble(struct annotation *annotation, struct code_file *file,
			     const struct function_bytes *code, enum x86_syntax syntax)
{
	AUTO(disassembler__free)
	struct disassembler *disassembler = disassembler__new(code->word, syntax);
	AUTO(free) uint32_t *jumps = xcalloc(code->size, sizeof(*jumps)); /* by instruction */
	const struct reader reader = { annotation, file, code };
	size_t unknown = 0;

	for (uint32_t at = 0; at < code->size;) {
		struct x86_text text = disassembler__read(disassembler, code->bytes + at,
							  code->size - at, code->address + at);
		struct instruction instruction = { code->address + at, at, text.size,
						   .is_system_call = text.is_system_call };
		uint32_t *jump = &jumps[annotation->instructions.count];

		*jump = NO_JUMP;
		AUTO(free) char *spelled = spell(&reader, &instruction, &text, jump);

		memcpy(instruction.bytes, code->bytes + at, text.size);
		instruction.text = annotation__keep(annotation, spelled);
		vec_push(&annotation->instructions, instruction);
		unknown += !text.is_known;
		at += text.size;
	}
	for (size_t i = 0; i < annotation->instructions.count; i++) {
		struct instruction *target = annotation__instruction_at(annotation, jumps[i]);

		annotation->instructions.items[i].target = target;
		if (target)
			target->is_target = true;
	}
	if (unknown)
		annotation__note(
			annotation,
			"%zu of the instructions are newer than the disassembler, or are data; `objdump -d` may know them.",
			unknown);
}
