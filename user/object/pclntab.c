#include "object/pclntab.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define HEADER_SIZE 72
#define MODULE_TEXT_WORD 22

/* A position-independent file may keep a pointer in a relocation alone. */
uint64_t pclntab_read_pointer(struct elf_file *elf, uint64_t vaddr)
{
	const Elf64_Shdr *section =
		elf_file__section(elf, ".rela.dyn") ?: elf_file__section(elf, ".rela");
	uint64_t file_off, value = 0;

	if (elf_file__locate(elf, vaddr, &file_off))
		elf_file__read(elf, file_off, &value, elf->word);
	if (value || !section || elf->word != 8)
		return value;
	AUTO(free) Elf64_Rela *all = elf_file__load_extra(elf, section);

	for (size_t i = 0; all && i < section->sh_size / sizeof(*all); i++) {
		if (all[i].r_offset == vaddr && !ELF64_R_SYM(all[i].r_info))
			return all[i].r_addend;
	}
	return 0;
}

/* Since Go 1.26 only the module's description says where its text starts. */
static uint64_t find_text(struct elf_file *elf, uint64_t header_vaddr)
{
	const Elf64_Shdr *module = elf_file__section(elf, ".go.module");

	if (module && pclntab_read_pointer(elf, module->sh_addr) == header_vaddr)
		return pclntab_read_pointer(elf,
					    module->sh_addr + (size_t)MODULE_TEXT_WORD * elf->word);
	return pclntab_read_pointer(elf, header_vaddr + 8 + 2ULL * elf->word);
}

static bool parse_header(struct pclntab *section, struct cursor c, uint8_t word)
{
	section->whole = c;
	uint32_t magic = cursor__u32(&c);

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor__u16(&c))
		return false;
	section->is_before_1_20 = magic == MAGIC_1_18;
	section->quantum = cursor__u8(&c);
	if (!section->quantum || cursor__u8(&c) != word)
		return false;
	section->count = cursor__uint(&c, word);
	cursor__take(&c, 2ULL * word);
	section->names_at = cursor__uint(&c, word);
	section->units_at = cursor__uint(&c, word);
	section->files_at = cursor__uint(&c, word);
	section->values_at = cursor__uint(&c, word);
	section->functions_at = cursor__uint(&c, word);
	return section->count && section->count <= GO_MAX_FUNCTIONS &&
	       section->names_at < section->values_at &&
	       section->values_at < section->functions_at && section->functions_at < c.size &&
	       section->count < (c.size - section->functions_at) / 8;
}

/* An external linker merges the table of a position-independent file with other data. */
static const Elf64_Shdr *find_section(const struct elf_file *elf, bool *is_merged)
{
	const Elf64_Shdr *own = elf_file__section(elf, ".gopclntab")
					?: elf_file__section(elf, ".data.rel.ro.gopclntab");

	*is_merged = !own;
	if (own || !elf_file__section(elf, ".go.buildinfo"))
		return own;
	return elf_file__section(elf, ".data.rel.ro");
}

bool pclntab__load(struct pclntab *section, struct elf_file *elf)
{
	bool is_merged;
	const Elf64_Shdr *holder = find_section(elf, &is_merged);

	*section = (struct pclntab){ 0 };
	if (!holder)
		return false;
	section->bytes = elf_file__load_extra(elf, holder);
	for (size_t at = 0; section->bytes && at + HEADER_SIZE <= holder->sh_size;
	     at += elf->word) {
		if (parse_header(section, cursor__over(section->bytes + at, holder->sh_size - at),
				 elf->word)) {
			section->vaddr = holder->sh_addr + at;
			section->text_vaddr = find_text(elf, section->vaddr);
			return section->text_vaddr;
		}
		if (!is_merged)
			break;
	}
	return false;
}

void pclntab__release(struct pclntab *section)
{
	free(MOVE(section->bytes));
}

struct cursor pclntab__part(const struct pclntab *section, uint64_t at, uint64_t max_size)
{
	struct cursor c = section->whole;

	cursor__seek(&c, at);
	return cursor__slice(&c, min_u64(cursor__left(&c), max_size));
}

int64_t pclntab_run_values(struct cursor *c, uint64_t into, uint64_t *end)
{
	int64_t value = -1;

	for (*end = 0; *end <= into;) {
		size_t at = c->at;
		uint32_t change = cursor__uleb(c);

		/* Only the first pair may leave the value as it is. */
		if (c->overrun || (!change && at))
			return -1;
		value += (int32_t)(-(change & 1) ^ change >> 1);
		*end += (uint32_t)cursor__uleb(c);
	}
	return value;
}
