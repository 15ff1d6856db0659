/*
 * Names PLT stubs. Their order differs between linkers and options, so each is decoded: the GOT
 * slot that it jumps through has a relocation, and that names the function.
 */
#include "base/u64map.h"
#include "object/symtab.h"
#include "x86/decode.h"

#define MAX_PLT_SIZE (2 * MIB)
#define MAX_RELOCATION_TABLES 8
#define MAX_NAME_BYTES (8 * MIB)
#define BATCH 2048

struct stub {
	uint64_t start;
	uint32_t size;
	uint32_t name_at; /* 1 + its place in `names`, or 0 */
};

struct plt {
	struct elf_file *elf;
	const struct symtab *symtab;
	uint64_t got_vaddr;
	VEC(struct stub) stubs;
	/* To 1 + an index in `stubs`. The lazy half of an IBT stub has only a relocation's number.
	 */
	struct u64map by_slot, by_number;
	VEC(char) names;
};

struct relocation {
	uint64_t slot, symbol, addend;
	uint32_t type;
};

static size_t relocation_size(const struct elf_file *elf, const Elf64_Shdr *table)
{
	return (size_t)elf->word * (table->sh_type == SHT_RELA ? 3 : 2);
}

/* A stub without a lazy half or endbr is a jump and a no-op, in eight bytes. */
static size_t stub_size(struct cursor c, uint8_t word)
{
	struct x86_insn jump, next;

	if (x86__decode(&c, word, &jump) && jump.flow == X86_JUMP_INDIRECT &&
	    x86__decode(&c, word, &next) && x86__is_padding(&next) && jump.size + next.size == 8)
		return 8;
	return 16;
}

static void add_stub(struct plt *plt, struct cursor c, uint64_t start)
{
	uint8_t word = plt->elf->word;
	int64_t pushed = -1;
	struct x86_insn insn;

	while (x86__decode(&c, word, &insn) && insn.flow == X86_NEXT) {
		if (!insn.map && insn.opcode == 0x68)
			pushed = insn.immediate;
	}
	if (c.overrun)
		return;
	if (insn.flow == X86_JUMP_INDIRECT && insn.in_memory) {
		uint64_t base = insn.rm == X86_IP_BASE ? start + c.at : plt->got_vaddr;
		uint64_t slot = (insn.rm == X86_NO_BASE ? 0 : base) + insn.displacement;

		u64map__set(&plt->by_slot, word == 4 ? (uint32_t)slot : slot, plt->stubs.count + 1);
	} else if (insn.flow == X86_JUMP && pushed >= 0) {
		u64map__set(&plt->by_number,
			    word == 4 ? pushed / sizeof(Elf32_Rel) : (size_t)pushed,
			    plt->stubs.count + 1);
	} else {
		return;
	}
	vec_push(&plt->stubs, (struct stub){ .start = start, .size = c.size });
}

static void find_stubs(struct plt *plt, const char *section_name)
{
	const Elf64_Shdr *section = elf_file__section(plt->elf, section_name);

	if (!section || section->sh_size > MAX_PLT_SIZE)
		return;
	AUTO(free) void *bytes = elf_file__load(plt->elf, section->sh_offset, section->sh_size);
	struct cursor c = cursor__over(bytes, bytes ? section->sh_size : 0);

	while (cursor__left(&c)) {
		uint64_t start = section->sh_addr + c.at;

		add_stub(plt, cursor__slice(&c, stub_size(c, plt->elf->word)), start);
	}
}

/* An IRELATIVE relocation has no symbol: it gives the resolver, which bears the function's name. */
static const char *resolver_name(struct plt *plt, const struct relocation *relocation)
{
	uint64_t resolver = relocation->addend, file_off;

	if (plt->elf->word == 4 && elf_file__locate(plt->elf, relocation->slot, &file_off))
		elf_file__read(plt->elf, file_off, &resolver, 4);
	const struct symtab_entry *entry = symtab__find(plt->symtab, resolver);

	return entry && entry->start == resolver ? entry->name : "";
}

/* `buffer` has SYMTAB_MAX_NAME bytes. */
static const char *symbol_name(struct elf_file *elf, const Elf64_Shdr *table, uint64_t index,
			       char *buffer)
{
	size_t size = elf->word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	uint32_t name_at;

	if (table->sh_link >= elf->sections.count)
		return "";
	const Elf64_Shdr *symbols = &elf->sections.items[table->sh_link];

	if (index >= symbols->sh_size / size || symbols->sh_link >= elf->sections.count ||
	    !elf_file__read(elf, symbols->sh_offset + index * size, &name_at, sizeof(name_at)))
		return "";
	const Elf64_Shdr *strings = &elf->sections.items[symbols->sh_link];

	for (size_t wanted = 256; wanted <= SYMTAB_MAX_NAME; wanted *= 4) {
		size = name_at < strings->sh_size ? min_u64(wanted, strings->sh_size - name_at) : 0;
		if (elf_file__read(elf, strings->sh_offset + name_at, buffer, size) &&
		    memchr(buffer, 0, size))
			return buffer;
	}
	return "";
}

static void name_stub(struct plt *plt, uint64_t number, const Elf64_Shdr *table,
		      const struct relocation *relocation)
{
	uint32_t irelative = plt->elf->word == 8 ? R_X86_64_IRELATIVE : R_386_IRELATIVE;
	char buffer[SYMTAB_MAX_NAME];

	if (!number || plt->stubs.items[number - 1].name_at || plt->names.count > MAX_NAME_BYTES)
		return;
	const char *name = relocation->type == irelative
				   ? resolver_name(plt, relocation)
				   : symbol_name(plt->elf, table, relocation->symbol, buffer);
	size_t length = strnlen(name, SYMTAB_MAX_NAME), at = plt->names.count;

	if (!length || length == SYMTAB_MAX_NAME)
		return;
	vec_extend(&plt->names, at + length + sizeof("@plt"));
	memcpy(mempcpy(plt->names.items + at, name, length), "@plt", sizeof("@plt"));
	plt->stubs.items[number - 1].name_at = at + 1;
}

static struct relocation parse_relocation(struct cursor c, uint8_t word)
{
	struct relocation relocation = { .slot = cursor__uint(&c, word) };

	relocation.type = cursor__uint(&c, word == 8 ? 4 : 1);
	relocation.symbol = cursor__uint(&c, word == 8 ? 4 : 3);
	relocation.addend = cursor__uint(&c, word);
	return relocation;
}

static void read_relocations(struct plt *plt, const Elf64_Shdr *table)
{
	struct elf_file *elf = plt->elf;
	const char *name = elf_file__section_name(elf, table);
	bool is_numbered = !strcmp(name, ".rela.plt") || !strcmp(name, ".rel.plt");
	size_t size = relocation_size(elf, table);
	uint64_t total = table->sh_size <= ELF_MAX_TABLE ? table->sh_size / size : 0;
	AUTO(free) uint8_t *batch = xcalloc(BATCH, size);

	for (uint64_t i = 0; i < total; i++) {
		if (i % BATCH == 0 && !elf_file__read(elf, table->sh_offset + i * size, batch,
						      min_u64(BATCH, total - i) * size))
			return;
		struct relocation relocation =
			parse_relocation(cursor__over(batch + i % BATCH * size, size), elf->word);

		if (!relocation.type) /* unused room at the end, or a hole in the file */
			return;
		name_stub(plt, u64map__get(&plt->by_slot, relocation.slot), table, &relocation);
		if (is_numbered)
			name_stub(plt, u64map__get(&plt->by_number, i), table, &relocation);
	}
}

void symtab__add_plt(struct symtab *symtab, struct elf_file *elf)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	const Elf64_Shdr *got =
		elf_file__section(elf, ".got.plt") ?: elf_file__section(elf, ".got");
	struct plt plt = { .elf = elf, .symtab = symtab, .got_vaddr = got ? got->sh_addr : 0 };
	size_t tables = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		find_stubs(&plt, sections[i]);
	vec_for_each(table, &elf->sections) {
		if ((table->sh_type == SHT_RELA || table->sh_type == SHT_REL) &&
		    (table->sh_flags & SHF_ALLOC) && plt.stubs.count &&
		    tables++ < MAX_RELOCATION_TABLES)
			read_relocations(&plt, table);
	}
	vec_for_each(stub, &plt.stubs) {
		if (!stub->name_at)
			continue;
		struct symtab_entry entry = { .start = stub->start,
					      .name = plt.names.items + stub->name_at - 1,
					      .size = stub->size };

		vec_push(&symtab->entries, entry);
	}
	symtab__adopt(symtab, plt.names.items, plt.names.capacity);
	vec_free(&plt.stubs);
	u64map__clear(&plt.by_slot);
	u64map__clear(&plt.by_number);
}
