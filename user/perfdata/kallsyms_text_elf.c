/* Lists the functions of a vmlinux or a module as kallsyms would. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/intern.h"
#include "object/elf_file.h"
#include "perfdata/kallsyms_text.h"

#define EXPORT_PREFIX "__ksymtab_"
/* A name that the parser takes for a label, which ends the function before it. */
#define END_LABEL "__text_end"

struct lister {
	struct elf_file elf;
	struct kallsyms_text *lines;
	const char *module; /* or NULL */
	uint64_t *placed; /* by section: where a module's code is loaded, or 0 */
	struct strings exported;
	struct cursor symbols, names;
};

static bool is_code(const Elf64_Shdr *section)
{
	return (section->sh_flags & SHF_EXECINSTR) && (section->sh_flags & SHF_ALLOC);
}

/* The kernel packs a module's code sections in their order, and puts those for init elsewhere. */
static void place_sections(struct lister *lister, uint64_t address)
{
	for (size_t i = 0; i < lister->elf.sections.count; i++) {
		const Elf64_Shdr *section = &lister->elf.sections.items[i];
		const char *name = elf_file__section_name(&lister->elf, section);
		uint64_t alignment = section->sh_addralign ?: 1;

		if (!is_code(section) || !strncmp(name, ".init", 5))
			continue;
		/* On Arm the loader decides this section's size, and so where the rest goes. */
		if (!strcmp(name, ".plt"))
			return;
		lister->placed[i] = address = (address + alignment - 1) & ~(alignment - 1);
		address += section->sh_size;
	}
}

static bool next_symbol(const struct lister *lister, struct cursor *c, Elf64_Sym *symbol,
			const char **name)
{
	const void *bytes =
		cursor__take(c, lister->elf.word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
	Elf32_Sym s;

	if (!bytes)
		return false;
	if (lister->elf.word == 8) {
		memcpy(symbol, bytes, sizeof(*symbol));
	} else {
		memcpy(&s, bytes, sizeof(s));
		*symbol = (Elf64_Sym){ s.st_name,  s.st_info,  s.st_other,
				       s.st_shndx, s.st_value, s.st_size };
	}
	*name = symbol->st_name < lister->names.size
			? (const char *)lister->names.bytes + symbol->st_name
			: "";
	return true;
}

static void find_exports(struct lister *lister)
{
	const char *name;
	Elf64_Sym symbol;

	for (struct cursor c = lister->symbols; next_symbol(lister, &c, &symbol, &name);) {
		if (!strncmp(name, EXPORT_PREFIX, strlen(EXPORT_PREFIX)))
			strings__add(&lister->exported, name + strlen(EXPORT_PREFIX), 512);
	}
}

/* Of a module's symbols, kallsyms shows only those that it exports as global. */
static char type_of(struct lister *lister, const Elf64_Sym *symbol, const char *name,
		    size_t export_count)
{
	if (lister->module)
		return strings__add(&lister->exported, name, 512) < export_count ? 'T' : 't';
	return ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL ? 'T' : 't';
}

static void print(struct lister *lister, uint64_t address, char type, const char *name)
{
	kallsyms_text__print(lister->lines, "%" PRIx64 " %c %.512s%s%s\n", address, type, name,
			     lister->module ? "\t" : "", lister->module ?: "");
}

static void list_symbols(struct lister *lister)
{
	size_t export_count = lister->exported.texts.count;
	const char *name;
	Elf64_Sym symbol;

	for (struct cursor c = lister->symbols; next_symbol(lister, &c, &symbol, &name);) {
		if (symbol.st_shndx >= lister->elf.sections.count || !name[0] || name[0] == '$' ||
		    !strncmp(name, ".L", 2) || ELF64_ST_TYPE(symbol.st_info) > STT_FUNC)
			continue;
		uint64_t address = lister->placed[symbol.st_shndx] + symbol.st_value;

		if (lister->elf.machine == EM_ARM && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
			address &= ~1ULL;
		if (lister->module ? !lister->placed[symbol.st_shndx]
				   : !is_code(&lister->elf.sections.items[symbol.st_shndx])) {
			/* On Arm the kernel's reference symbol may be outside its code. */
			if (!lister->module && (!strcmp(name, "_text") || !strcmp(name, "_stext")))
				print(lister, address, 'T', name);
			continue;
		}
		print(lister, address, type_of(lister, &symbol, name, export_count), name);
		if (symbol.st_size)
			print(lister, address + symbol.st_size, 't', END_LABEL);
	}
}

static bool list_file(struct lister *lister, uint64_t base)
{
	struct elf_file *elf = &lister->elf;
	const Elf64_Shdr *table = elf_file__section(elf, ".symtab");

	if (!table || table->sh_link >= elf->sections.count)
		return false;
	const Elf64_Shdr *strings = &elf->sections.items[table->sh_link];
	AUTO(free) void *symbols = elf_file__load(elf, table->sh_offset, table->sh_size);
	AUTO(free) void *names = elf_file__load(elf, strings->sh_offset, strings->sh_size);
	AUTO(free) uint64_t *placed = xcalloc(elf->sections.count, sizeof(*placed));

	if (!symbols || !names)
		return false;
	lister->symbols = cursor__over(symbols, table->sh_size);
	lister->names = cursor__over(names, strings->sh_size);
	lister->placed = placed;
	if (lister->module) {
		place_sections(lister, base);
		find_exports(lister);
	}
	list_symbols(lister);
	return lister->lines->count;
}

bool kallsyms_text__from_elf(struct kallsyms_text *lines, int fd, const char *module, uint64_t base)
{
	struct stat status;

	if (fstat(fd, &status))
		return false;
	struct lister lister = { { .fd = fd, .size = status.st_size }, lines, module };
	bool listed = !elf_file__open(&lister.elf) && list_file(&lister, base);

	elf_file__close(&lister.elf);
	strings__clear(&lister.exported);
	return listed;
}
