#include "annotation/link_table.h"

#include "base/cursor.h"

/* One of the file's tables of symbols. */
struct symbols {
	const Elf64_Shdr *section;
	void *bytes;
	const char *names;
	uint64_t names_size;
};

static bool is_module(const struct elf_file *elf)
{
	return !elf->segments.count;
}

static struct symbols load_symbols(struct link_table *table, struct elf_file *elf, uint32_t type)
{
	vec_for_each(section, &elf->sections) {
		if (section->sh_type != type || section->sh_link >= elf->sections.count)
			continue;
		const Elf64_Shdr *strings = &elf->sections.items[section->sh_link];
		char *names = elf_file__load_extra(elf, strings);

		if (!names)
			break;
		vec_push(&table->strings, names);
		return (struct symbols){ section, elf_file__load_extra(elf, section), names,
					 strings->sh_size };
	}
	return (struct symbols){ 0 };
}

/* With the address that it has in the placed file. False past the table's end. */
static bool read_symbol(const struct symbols *symbols, const struct elf_file *elf, uint64_t index,
			Elf64_Sym *symbol)
{
	size_t size = elf->word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);

	if (!symbols->bytes || index >= symbols->section->sh_size / size)
		return false;
	if (elf->word == 8) {
		*symbol = ((const Elf64_Sym *)symbols->bytes)[index];
	} else {
		Elf32_Sym narrow = ((const Elf32_Sym *)symbols->bytes)[index];

		*symbol = (Elf64_Sym){ narrow.st_name,	narrow.st_info,	 narrow.st_other,
				       narrow.st_shndx, narrow.st_value, narrow.st_size };
	}
	if (symbol->st_name >= symbols->names_size)
		symbol->st_name = symbols->names_size;
	if (is_module(elf) && symbol->st_shndx < elf->sections.count)
		symbol->st_value += elf->sections.items[symbol->st_shndx].sh_addr;
	return true;
}

static void add_symbols(struct link_table *table, const struct elf_file *elf,
			const struct symbols *symbols)
{
	Elf64_Sym symbol;

	for (uint64_t i = 0; read_symbol(symbols, elf, i, &symbol); i++) {
		const char *name = symbols->names + symbol.st_name;

		if (*name && symbol.st_shndx && symbol.st_shndx < elf->sections.count &&
		    elf->sections.items[symbol.st_shndx].sh_flags & SHF_ALLOC &&
		    ELF64_ST_TYPE(symbol.st_info) <= STT_FUNC)
			vec_push(&table->symbols,
				 (struct link_symbol){ symbol.st_value, symbol.st_size, name,
						       ELF64_ST_BIND(symbol.st_info) ==
							       STB_GLOBAL });
	}
}

/* Any other pointer may have been changed since it was filled in. */
static bool is_fixed_slot(const Elf64_Shdr *got, const Elf64_Rela *relocation)
{
	uint32_t type = ELF64_R_TYPE(relocation->r_info);

	return type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT ||
	       (type == R_X86_64_RELATIVE && got &&
		relocation->r_offset - got->sh_addr < got->sh_size);
}

static void add_holes(struct link_table *table, struct elf_file *elf, const Elf64_Shdr *section,
		      const struct symbols *symbols, uint64_t base)
{
	const Elf64_Shdr *got = is_module(elf) ? NULL : elf_file__section(elf, ".got");
	AUTO(free) Elf64_Rela *relocations = elf_file__load_extra(elf, section);

	for (size_t i = 0; relocations && i < section->sh_size / sizeof(*relocations); i++) {
		const Elf64_Rela *relocation = &relocations[i];
		uint32_t type = ELF64_R_TYPE(relocation->r_info);
		uint64_t index = ELF64_R_SYM(relocation->r_info);
		struct link_hole hole = { base + relocation->r_offset, NULL, relocation->r_addend,
					  type == R_X86_64_PC32 || type == R_X86_64_PLT32 };
		Elf64_Sym symbol = { 0 };

		if ((!is_module(elf) && !is_fixed_slot(got, relocation)) ||
		    (index && !read_symbol(symbols, elf, index, &symbol)))
			continue;
		if (index && (!is_module(elf) || !symbol.st_shndx))
			hole.name = symbols->names + symbol.st_name;
		else
			hole.value += symbol.st_value;
		vec_push(&table->holes, hole);
	}
}

/* Of the symbols at one address, the best comes last. */
static int compare_symbols(const void *left, const void *right)
{
	const struct link_symbol *a = left, *b = right;

	return compare_u64(a->vaddr, b->vaddr) ?: compare_u64(a->size, b->size) ?:
	       compare_u64(a->is_global, b->is_global) ?: compare_u64((uintptr_t)a->name, (uintptr_t)b->name);
}

static int compare_holes(const void *left, const void *right)
{
	return compare_u64(((const struct link_hole *)left)->vaddr,
			   ((const struct link_hole *)right)->vaddr);
}

void link_table__load(struct link_table *table, struct elf_file *elf)
{
	struct symbols all = load_symbols(table, elf, SHT_SYMTAB);
	struct symbols dynamic = load_symbols(table, elf, SHT_DYNSYM);

	add_symbols(table, elf, all.bytes ? &all : &dynamic);
	vec_for_each(section, &elf->sections) {
		if (section->sh_type != SHT_RELA || elf->word != 8 ||
		    section->sh_info >= elf->sections.count)
			continue;
		const Elf64_Shdr *patched = &elf->sections.items[section->sh_info];

		if (is_module(elf) && patched->sh_flags & SHF_EXECINSTR)
			add_holes(table, elf, section, &all, patched->sh_addr);
		else if (!is_module(elf) && section->sh_flags & SHF_ALLOC)
			add_holes(table, elf, section, &dynamic, 0);
	}
	vec_sort(&table->symbols, compare_symbols);
	vec_sort(&table->holes, compare_holes);
	free(all.bytes);
	free(dynamic.bytes);
}

void link_table__clear(struct link_table *table)
{
	vec_for_each(strings, &table->strings)
		free(*strings);
	vec_free(&table->strings);
	vec_free(&table->symbols);
	vec_free(&table->holes);
}

const struct link_symbol *link_table__symbol(const struct link_table *table, uint64_t vaddr)
{
	size_t count = vec_count_up_to(&table->symbols, vaddr, vaddr);
	const struct link_symbol *symbol = count ? &table->symbols.items[count - 1] : NULL;

	return symbol && vaddr - symbol->vaddr < (symbol->size ?: 1) ? symbol : NULL;
}

const struct link_hole *link_table__hole(const struct link_table *table, uint64_t vaddr,
					 uint64_t size)
{
	size_t count = vec_count_up_to(&table->holes, vaddr, vaddr + size - 1);
	const struct link_hole *hole = count ? &table->holes.items[count - 1] : NULL;

	return hole && hole->vaddr >= vaddr ? hole : NULL;
}
