#include "debuginfo/relocatable.h"

#define BATCH 4096
#define MAX_NAME 4096
#define SECTION_GAP 4096

static bool is_module(const struct elf_file *elf)
{
	return !elf->segments.count && elf->word == 8 && elf->machine == EM_X86_64;
}

void relocatable__place(struct elf_file *elf)
{
	uint64_t next = SECTION_GAP;

	if (!is_module(elf))
		return;
	vec_for_each(section, &elf->sections) {
		section->sh_addr = section->sh_flags & SHF_ALLOC ? next : 0;
		if (section->sh_addr)
			next += section->sh_size + SECTION_GAP;
	}
}

static uint64_t address_of(const struct elf_file *elf, const Elf64_Sym *symbol)
{
	bool is_relative = is_module(elf) && symbol->st_shndx < elf->sections.count;

	return symbol->st_value + (is_relative ? elf->sections.items[symbol->st_shndx].sh_addr : 0);
}

static size_t width_of(const Elf64_Rela *relocation)
{
	uint32_t type = ELF64_R_TYPE(relocation->r_info);

	if (type == R_X86_64_64)
		return 8;
	return type == R_X86_64_32 || type == R_X86_64_32S ? 4 : 0;
}

static bool apply_table(struct elf_file *elf, const Elf64_Shdr *table, uint8_t *bytes,
			uint64_t size)
{
	if (table->sh_link >= elf->sections.count || table->sh_flags & SHF_COMPRESSED)
		return false;
	const Elf64_Shdr *symtab = &elf->sections.items[table->sh_link];
	AUTO(free) Elf64_Sym *symbols = elf_file__load(elf, symtab->sh_offset, symtab->sh_size);
	AUTO(free) Elf64_Rela *batch = xcalloc(BATCH, sizeof(*batch));
	uint64_t count = table->sh_size / sizeof(*batch);

	/* A hole takes four bytes or more. */
	if (!symbols || count > size)
		return false;
	elf->budget += table->sh_size;
	for (uint64_t i = 0; i < count; i++) {
		const Elf64_Rela *relocation = &batch[i % BATCH];

		if (relocation == batch &&
		    !elf_file__read(elf, table->sh_offset + i * sizeof(*batch), batch,
				    min_u64(BATCH, count - i) * sizeof(*batch)))
			return false;
		uint64_t index = ELF64_R_SYM(relocation->r_info), at = relocation->r_offset;

		if (index >= symtab->sh_size / sizeof(*symbols) || at > size ||
		    width_of(relocation) > size - at)
			return false;
		uint64_t value = address_of(elf, &symbols[index]) + relocation->r_addend;

		memcpy(bytes + at, &value, width_of(relocation));
	}
	return true;
}

bool relocatable__apply(struct elf_file *elf, const Elf64_Shdr *section, uint8_t *bytes,
			uint64_t size)
{
	if (!is_module(elf))
		return true;
	vec_for_each(table, &elf->sections)
		if (table->sh_type == SHT_RELA && table->sh_info == section - elf->sections.items)
			return apply_table(elf, table, bytes, size);
	return true;
}

static void add_anchor(struct anchors *anchors, const char *name, struct anchor anchor)
{
	uint32_t id = strings__add(&anchors->names, name, MAX_NAME);

	if (id >= anchors->sources.count)
		vec_push(&anchors->sources, anchor);
	else if (anchors->sources.items[id].vaddr != anchor.vaddr)
		anchors->sources.items[id].vaddr = 0;
}

static void add_anchors(struct anchors *anchors, struct elf_file *elf, const Elf64_Shdr *table)
{
	const Elf64_Shdr *strings = &elf->sections.items[table->sh_link];
	AUTO(free) Elf64_Sym *symbols = elf_file__load(elf, table->sh_offset, table->sh_size);
	AUTO(free) char *names = elf_file__load(elf, strings->sh_offset, strings->sh_size);

	for (size_t i = 0; symbols && names && i < table->sh_size / sizeof(*symbols); i++) {
		const Elf64_Sym *symbol = &symbols[i];

		if (symbol->st_name >= strings->sh_size ||
		    symbol->st_shndx >= elf->sections.count ||
		    !(elf->sections.items[symbol->st_shndx].sh_flags & SHF_EXECINSTR))
			continue;
		/* Names that overlap in a small table could otherwise fill any memory. */
		if (anchors->names.bytes > ELF_MAX_TABLE)
			return;
		add_anchor(anchors, names + symbol->st_name,
			   (struct anchor){ address_of(elf, symbol), symbol->st_size });
	}
}

void anchors__load(struct anchors *anchors, struct elf_file *elf)
{
	vec_for_each(table, &elf->sections) {
		if (elf->word == 8 && table->sh_type == SHT_SYMTAB &&
		    table->sh_link < elf->sections.count) {
			add_anchors(anchors, elf, table);
			return;
		}
	}
}

void anchors__clear(struct anchors *anchors)
{
	strings__clear(&anchors->names);
	vec_free(&anchors->sources);
}

bool anchors__find(struct anchors *anchors, const char *name, struct anchor *anchor)
{
	uint32_t id = strings__add(&anchors->names, name, MAX_NAME);

	if (id >= anchors->sources.count)
		return false;
	*anchor = anchors->sources.items[id];
	return anchor->vaddr;
}
