#include "object/probe_points.h"

#include "base/cursor.h"

#define USDT_NOTE 3

struct listing {
	struct elf_file *elf;
	void (*visit)(void *context, const struct probe_point *point);
	void *context;
};

/* Not indirect functions: their symbol is that of the code that picks one. */
static void list_functions(const struct listing *listing, const Elf64_Shdr *table)
{
	struct elf_file *elf = listing->elf;
	const Elf64_Shdr *texts = &elf->sections.items[table->sh_link];
	AUTO(free) Elf64_Sym *symbols = elf_file__load_extra(elf, table);
	AUTO(free) char *names = elf_file__load_extra(elf, texts);

	for (size_t i = 0; symbols && names && i < table->sh_size / sizeof(*symbols); i++) {
		struct probe_point point = { .name = names +
						     min_u64(symbols[i].st_name, texts->sh_size),
					     .vaddr = symbols[i].st_value };

		if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
		    symbols[i].st_shndx != SHN_UNDEF &&
		    elf_file__locate(elf, symbols[i].st_value, &point.file_off))
			listing->visit(listing->context, &point);
	}
}

/* A note says where its base section was, in case the file has been moved since. */
static void list_markers(const struct listing *listing, const Elf64_Shdr *notes)
{
	struct elf_file *elf = listing->elf;
	const Elf64_Shdr *base = elf_file__section(elf, ".stapsdt.base");
	AUTO(free) void *bytes = elf_file__load_extra(elf, notes);

	for (struct cursor c = cursor__over(bytes, bytes ? notes->sh_size : 0); cursor__left(&c);) {
		uint64_t name_size = cursor__u32(&c), size = cursor__u32(&c),
			 type = cursor__u32(&c);

		cursor__take(&c, (name_size + 3) & ~3ULL);
		struct cursor note = cursor__slice(&c, (size + 3) & ~3ULL);
		uint64_t vaddr = cursor__u64(&note), old_base = cursor__u64(&note);
		uint64_t semaphore = cursor__u64(&note),
			 shift = base ? base->sh_addr - old_base : 0;
		struct probe_point point = { cursor__string(&note) };

		point.name = cursor__string(&note);
		if (type == USDT_NOTE && !note.overrun &&
		    elf_file__locate(elf, vaddr + shift, &point.file_off) &&
		    (!semaphore || elf_file__locate(elf, semaphore + shift, &point.semaphore_off)))
			listing->visit(listing->context, &point);
	}
}

void probe_points__list(struct elf_file *elf,
			void (*visit)(void *context, const struct probe_point *point),
			void *context)
{
	const Elf64_Shdr *notes = elf_file__section(elf, ".note.stapsdt");
	struct listing listing = { elf, visit, context };

	if (elf->machine != EM_X86_64 || elf->word != 8)
		return;
	vec_for_each(section, &elf->sections)
		if ((section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM) &&
		    section->sh_link < elf->sections.count)
			list_functions(&listing, section);
	if (notes)
		list_markers(&listing, notes);
}
