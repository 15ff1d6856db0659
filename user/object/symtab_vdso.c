/* The vDSO is stripped, and its exports are often a mere jump to the code that does the work. */
#include "object/symtab.h"
#include "x86/decode.h"

#define MAX_EXPORTS 64
#define MAX_WRAPPER_SIZE 32

/* Where the function goes, if its only transfer of control is a jump at its end; else 0. */
static uint64_t jump_target(struct elf_file *elf, const struct symtab_entry *entry)
{
	uint8_t bytes[MAX_WRAPPER_SIZE];
	struct cursor c = cursor__over(bytes, entry->size);
	struct x86_insn insn;
	uint64_t file_off;

	if (entry->size > sizeof(bytes) || !elf_file__locate(elf, entry->start, &file_off) ||
	    !elf_file__read(elf, file_off, bytes, entry->size))
		return 0;
	do {
		if (!x86__decode(&c, elf->word, &insn))
			return 0;
	} while (insn.flow == X86_NEXT);
	return insn.flow == X86_JUMP ? entry->start + c.at + insn.immediate : 0;
}

void symtab__add_vdso_bodies(struct symtab *symtab, struct elf_file *elf, const struct eh_frame *eh)
{
	struct symtab_entry bodies[MAX_EXPORTS];
	size_t count = 0;

	if (symtab->entries.count > MAX_EXPORTS)
		return;
	vec_for_each(entry, &symtab->entries) {
		uint64_t target = strncmp(entry->name, "__vdso_", 7) ? 0 : jump_target(elf, entry);
		const struct fde_range *range = target ? eh_frame__find(eh, target) : NULL;

		if (range && range->start == target && !symtab__find(symtab, target))
			bodies[count++] = (struct symtab_entry){ target, entry->name, range->size };
	}
	/* A body that two exports share belongs to neither. */
	for (size_t i = 0; i < count; i++) {
		size_t owners = 0;

		for (size_t j = 0; j < count; j++)
			owners += bodies[j].start == bodies[i].start;
		if (owners == 1)
			vec_push(&symtab->entries, bodies[i]);
	}
	symtab__finish(symtab, eh);
}
