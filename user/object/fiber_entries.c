#include "object/fiber_entries.h"

#include "x86/decode.h"

#define MAX_PREPARER_SIZE 1024
#define LEA 0x8d

static void add_loaded_addresses(struct fiber_entries *entries, struct elf_file *elf,
				 const struct symtab_entry *preparer)
{
	uint8_t code[MAX_PREPARER_SIZE];
	uint64_t file_off, size = min_u64(preparer->size, sizeof(code));
	struct x86_insn insn;

	if (elf_file__locate(elf, preparer->start, &file_off) < size ||
	    !elf_file__read(elf, file_off, code, size))
		return;
	for (struct cursor c = cursor__over(code, size);
	     entries->count < MAX_FIBER_ENTRIES && x86__decode(&c, elf->word, &insn);)
		if (!insn.map && insn.opcode == LEA && insn.rm == X86_IP_BASE)
			entries->vaddrs[entries->count++] =
				preparer->start + c.at + insn.displacement;
}

void fiber_entries__load(struct fiber_entries *entries, struct elf_file *elf,
			 const struct symtab *symtab)
{
	for (int i = LANDMARK_MAKECONTEXT; i <= LANDMARK_MAKE_FCONTEXT; i++) {
		const struct symtab_entry *preparer =
			symtab->landmarks[i] ? symtab__find(symtab, symtab->landmarks[i]) : NULL;

		if (preparer)
			add_loaded_addresses(entries, elf, preparer);
	}
}

bool fiber_entries__has(const struct fiber_entries *entries, uint64_t vaddr)
{
	for (size_t i = 0; i < entries->count; i++)
		if (entries->vaddrs[i] == vaddr)
			return true;
	return false;
}
