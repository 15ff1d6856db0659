/* An ELF file's symbols and relocations, and its bytes as instructions. */
#include "annotation/link_table.h"
#include "debuginfo/relocatable.h"
#include "x86/disassembler.h"

#define MAX_CODE 512
#define MAX_QUERIES 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void query_links(struct elf_file *elf)
{
	struct link_table table = { 0 };

	relocatable__place(elf);
	link_table__load(&table, elf);
	for (size_t i = 0; i < min_u64(table.symbols.count, MAX_QUERIES); i++) {
		const struct link_symbol *symbol =
			link_table__symbol(&table, table.symbols.items[i].vaddr);

		if (!symbol || strlen(symbol->name) > elf->size)
			abort();
	}
	for (size_t i = 0; i < min_u64(table.holes.count, MAX_QUERIES); i++) {
		const struct link_hole *hole =
			link_table__hole(&table, table.holes.items[i].vaddr, 1);

		if (!hole || strlen(hole->name ?: "") > elf->size)
			abort();
	}
	link_table__clear(&table);
}

static void disassemble(const uint8_t *data, size_t size)
{
	AUTO(disassembler__free)
	struct disassembler *disassembler = disassembler__new(size % 2 ? 8 : 4, size / 2 % 2);

	for (size_t at = size - min_u64(size, MAX_CODE); at < size;) {
		struct x86_text text = disassembler__read(disassembler, data + at, size - at, at);

		if (!text.size || text.size > min_u64(size - at, X86_MAX_INSTRUCTION) ||
		    !*text.text)
			abort();
		at += text.size;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_file elf = { .fd = -1, .memory = data, .size = size };

	if (!elf_file__open(&elf))
		query_links(&elf);
	elf_file__close(&elf);
	disassemble(data, size);
	return 0;
}
