#include "output/perf_data_jit.h"

#include <elf.h>

#include "system/outfile.h"

#define TEXT_START 4096

enum {
	TEXT = 1,
	SYMTAB,
	STRTAB,
	SECTION_COUNT
};

static const char section_names[] = "\0.text\0.symtab\0.strtab";

struct headers {
	Elf64_Ehdr file;
	Elf64_Phdr segment;
	Elf64_Shdr sections[SECTION_COUNT];
};

uint64_t jit_symbols__offset(struct jit_symbols *symbols, const char *name)
{
	return TEXT_START +
	       (uint64_t)strings__add(&symbols->names, name, SIZE_MAX) * JIT_SYMBOL_SIZE;
}

static struct headers headers_for(size_t count, size_t name_bytes)
{
	uint64_t text_size = count * JIT_SYMBOL_SIZE, symtab = TEXT_START + text_size;
	uint64_t symtab_size = (count + 1) * sizeof(Elf64_Sym);

	return (struct headers){
		.file = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				       EV_CURRENT },
			  .e_type = ET_DYN,
			  .e_machine = EM_X86_64,
			  .e_version = EV_CURRENT,
			  .e_phoff = offsetof(struct headers, segment),
			  .e_shoff = offsetof(struct headers, sections),
			  .e_ehsize = sizeof(Elf64_Ehdr),
			  .e_phentsize = sizeof(Elf64_Phdr),
			  .e_phnum = 1,
			  .e_shentsize = sizeof(Elf64_Shdr),
			  .e_shnum = SECTION_COUNT,
			  .e_shstrndx = STRTAB },
		.segment = { PT_LOAD, PF_R | PF_X, 0, 0, 0, symtab, symtab, TEXT_START },
		.sections[TEXT] = { 1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, TEXT_START,
				    TEXT_START, text_size },
		.sections[SYMTAB] = { 7, SHT_SYMTAB, 0, 0, symtab, symtab_size, STRTAB, 1, 8,
				      sizeof(Elf64_Sym) },
		.sections[STRTAB] = { 15, SHT_STRTAB, 0, 0, symtab + symtab_size,
				      sizeof(section_names) + name_bytes },
	};
}

int jit_symbols__write(const struct jit_symbols *symbols, const char *path)
{
	AUTO(outfile__free) struct outfile *file = NULL;
	int err = outfile__open(path, (struct outfile_options){ .is_private = true }, &file);
	Elf64_Sym symbol = {
		sizeof(section_names), ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, TEXT, TEXT_START,
		JIT_SYMBOL_SIZE
	};
	size_t name_bytes = 0;

	if (err)
		return err;
	FILE *out = outfile__stream(file);

	vec_for_each(name, &symbols->names.texts)
		name_bytes += strlen(*name) + 1;
	struct headers headers = headers_for(symbols->names.texts.count, name_bytes);

	fwrite(&headers, sizeof(headers), 1, out);
	for (size_t at = sizeof(headers); at < headers.sections[SYMTAB].sh_offset + sizeof(symbol);
	     at++)
		fputc_unlocked(0, out);
	vec_for_each(name, &symbols->names.texts) {
		fwrite(&symbol, sizeof(symbol), 1, out);
		symbol.st_name += strlen(*name) + 1;
		symbol.st_value += JIT_SYMBOL_SIZE;
	}
	fwrite(section_names, sizeof(section_names), 1, out);
	vec_for_each(name, &symbols->names.texts)
		fwrite(*name, strlen(*name) + 1, 1, out);
	return outfile__publish(file);
}
