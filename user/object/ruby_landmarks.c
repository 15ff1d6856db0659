#include "object/ruby_landmarks.h"

#include "x86/decode.h"

#define CODE_SIZE 512
#define NAMES_IN_SYMBOLS 16

static struct cursor read_code(struct elf_file *elf, uint64_t vaddr, uint8_t code[CODE_SIZE])
{
	uint64_t file_off, size = min_u64(elf_file__locate(elf, vaddr, &file_off), CODE_SIZE);

	return cursor__over(code,
			    vaddr && size && elf_file__read(elf, file_off, code, size) ? size : 0);
}

/* Where the function goes by its first jump out of itself; or 0. */
static uint64_t tail_call(const struct symtab *symtab, struct elf_file *elf, uint64_t start)
{
	const struct symtab_entry *function = start ? symtab__find(symtab, start) : NULL;
	uint8_t code[CODE_SIZE];
	struct x86_insn insn;

	for (struct cursor c = read_code(elf, start, code);
	     function && c.at < function->size && x86__decode(&c, 8, &insn);)
		if (insn.flow == X86_JUMP && c.at + insn.immediate >= function->size)
			return start + c.at + insn.immediate;
	return 0;
}

/* The lookup checks a number against the table's first field, and then loads its names. */
static uint64_t find_symbols(struct elf_file *elf, uint64_t lookup)
{
	uint8_t code[CODE_SIZE];
	struct x86_insn insn;
	uint64_t previous = 0;

	for (struct cursor c = read_code(elf, lookup, code); x86__decode(&c, 8, &insn);) {
		if (!insn.in_memory || insn.rm != X86_IP_BASE)
			continue;
		uint64_t address = lookup + c.at + insn.displacement;

		if (address == previous + NAMES_IN_SYMBOLS && insn.flow == X86_NEXT)
			return previous;
		previous = address;
	}
	return 0;
}

void ruby_landmarks__find(struct symtab *symtab, struct elf_file *elf)
{
	uint64_t *landmarks = symtab->landmarks;

	if (!landmarks[LANDMARK_RUBY])
		landmarks[LANDMARK_RUBY] = tail_call(symtab, elf, landmarks[LANDMARK_RUBY_EVAL]);
	if (!landmarks[LANDMARK_RUBY_SYMBOLS])
		landmarks[LANDMARK_RUBY_SYMBOLS] =
			find_symbols(elf, tail_call(symtab, elf, landmarks[LANDMARK_RUBY_NAME]));
}
