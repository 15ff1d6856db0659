#include "object/exits.h"

#include "x86/decode.h"

#define MAX_FUNCTIONS 32
#define MAX_FUNCTION_SIZE (64 * KIB)
#define STUB_SIZE 16
#define ENDBR_SIZE 4

struct search {
	struct elf_file *elf;
	const struct eh_frame *eh;
	const struct fde_range *functions[MAX_FUNCTIONS];
	size_t count, stubs;
};

static struct cursor read_code(struct elf_file *elf, uint64_t vaddr, void *bytes, size_t size,
			       uint64_t *file_off)
{
	bool is_read = elf_file__locate(elf, vaddr, file_off) >= size &&
		       elf_file__read(elf, *file_off, bytes, size);

	return cursor__over(bytes, is_read ? size : 0);
}

/* The file's own function that the loader puts in a slot of the GOT, or 0. */
static uint64_t function_in_slot(struct elf_file *elf, const Elf64_Shdr *table, uint64_t slot)
{
	AUTO(free) Elf64_Rela *entries = elf_file__load_extra(elf, table);
	Elf64_Sym symbol;

	for (size_t i = 0; entries && i < table->sh_size / sizeof(*entries); i++)
		if (entries[i].r_offset == slot &&
		    elf_file__read(elf,
				   elf->sections.items[table->sh_link].sh_offset +
					   ELF64_R_SYM(entries[i].r_info) * sizeof(symbol),
				   &symbol, sizeof(symbol)))
			return symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value;
	return 0;
}

static uint64_t target_of(struct search *search, const struct x86_insn *insn, uint64_t next)
{
	struct elf_file *elf = search->elf;
	uint64_t target = 0;

	if (insn->flow == X86_JUMP || insn->flow == X86_BRANCH)
		return next + insn->immediate;
	if (insn->flow != X86_JUMP_INDIRECT || !insn->in_memory || insn->rm != X86_IP_BASE ||
	    search->stubs++ >= MAX_FUNCTIONS)
		return 0;
	vec_for_each(table, &elf->sections)
		if (!target && table->sh_type == SHT_RELA && table->sh_link < elf->sections.count)
			target = function_in_slot(elf, table, next + insn->displacement);
	return target;
}

/* One FDE covers all the stubs of the PLT. */
static uint64_t past_stub(struct search *search, uint64_t vaddr)
{
	uint8_t bytes[STUB_SIZE];
	uint64_t file_off;
	struct cursor c = read_code(search->elf, vaddr, bytes, sizeof(bytes), &file_off);

	for (struct x86_insn insn; c.at <= ENDBR_SIZE && x86__decode(&c, 8, &insn);) {
		if (insn.flow == X86_JUMP_INDIRECT)
			return target_of(search, &insn, vaddr + c.at);
		if (insn.flow != X86_NEXT)
			break;
	}
	return vaddr;
}

static void add_function(struct search *search, uint64_t vaddr)
{
	const struct fde_range *range = eh_frame__find(search->eh, past_stub(search, vaddr));

	for (size_t i = 0; i < search->count; i++)
		if (search->functions[i] == range)
			return;
	if (range && range->size <= MAX_FUNCTION_SIZE && search->count < MAX_FUNCTIONS)
		search->functions[search->count++] = range;
}

void exits__list(struct elf_file *elf, const struct eh_frame *eh, uint64_t vaddr,
		 void (*visit)(void *context, uint64_t file_off), void *context)
{
	AUTO(free) uint8_t *bytes = xmalloc(MAX_FUNCTION_SIZE);
	struct search search = { elf, eh };

	add_function(&search, vaddr);
	for (size_t i = 0; i < search.count; i++) {
		const struct fde_range *range = search.functions[i];
		uint64_t file_off;
		struct cursor c = read_code(elf, range->start, bytes, range->size, &file_off);

		for (struct x86_insn insn; x86__decode(&c, 8, &insn);) {
			uint64_t target = target_of(&search, &insn, range->start + c.at);

			if (insn.flow == X86_RETURN)
				visit(context, file_off + c.at - insn.size);
			else if (target && target - range->start >= range->size)
				add_function(&search, target);
		}
	}
}
