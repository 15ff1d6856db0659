#include "object/go_table.h"

#include "base/u64map.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define HEADER_SIZE 72
#define MODULE_TEXT_WORD 22
#define MAX_NAME 4096
#define MAX_CODE_KEPT (256 * KIB)

struct loader {
	struct go_table *table;
	struct elf_file *elf;
	struct cursor whole;
	uint32_t magic;
	uint64_t count, names_at, depths_at, functions_at;
	struct u64map copied; /* many functions share one table of depths: its size and its copy */
	size_t code_kept;
};

/* A position-independent file may keep a pointer in a relocation alone. */
static uint64_t read_pointer(struct elf_file *elf, uint64_t vaddr)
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

	if (module && read_pointer(elf, module->sh_addr) == header_vaddr)
		return read_pointer(elf, module->sh_addr + (size_t)MODULE_TEXT_WORD * elf->word);
	return read_pointer(elf, header_vaddr + 8 + 2ULL * elf->word);
}

static bool parse_header(struct loader *l, struct cursor c)
{
	uint8_t word = l->elf->word;

	l->whole = c;
	l->magic = cursor__u32(&c);
	if ((l->magic != MAGIC_1_18 && l->magic != MAGIC_1_20) || cursor__u16(&c))
		return false;
	l->table->quantum = cursor__u8(&c);
	if (!l->table->quantum || cursor__u8(&c) != word)
		return false;
	l->count = cursor__uint(&c, word);
	cursor__take(&c, 2ULL * word);
	l->names_at = cursor__uint(&c, word);
	cursor__take(&c, 2ULL * word);
	l->depths_at = cursor__uint(&c, word);
	l->functions_at = cursor__uint(&c, word);
	return l->count && l->count <= GO_MAX_FUNCTIONS && l->names_at < l->depths_at &&
	       l->depths_at < l->functions_at && l->functions_at < c.size &&
	       l->count < (c.size - l->functions_at) / 8;
}

static struct cursor part_at(const struct loader *l, uint64_t at, uint64_t max_size)
{
	struct cursor c = l->whole;

	cursor__seek(&c, at);
	return cursor__slice(&c, min_u64(cursor__left(&c), max_size));
}

static uint32_t keep(struct go_table *table, const void *bytes, size_t size)
{
	size_t at = table->bytes.count;

	vec_extend(&table->bytes, at + size + 1);
	memcpy(table->bytes.items + at, bytes, size);
	return at;
}

/*
 * A table of depths is pairs of a change in the depth and the length of the code that has it.
 * Returns the depth at `into`, and leaves in `end` how far the pairs that were read reach.
 */
static int64_t run_depths(struct cursor *c, uint64_t into, uint64_t *end)
{
	int64_t depth = -1;

	for (*end = 0; *end <= into;) {
		uint32_t change = cursor__uleb(c);

		if (!change)
			return -1;
		depth += (int32_t)(-(change & 1) ^ change >> 1);
		*end += (uint32_t)cursor__uleb(c);
	}
	return depth;
}

static bool keep_depths(struct loader *l, uint32_t offset, struct go_function *function)
{
	uint64_t known = u64map__get(&l->copied, offset), size;

	if (!known) {
		struct cursor c = part_at(l, l->depths_at + offset, GO_MAX_DEPTHS_SIZE);

		run_depths(&c, UINT64_MAX, &size);
		if (!c.bytes)
			return false;
		size = c.overrun ? 0 : min_u64(size * l->table->quantum, UINT32_MAX);
		known = size << 32 | keep(l->table, c.bytes, c.at);
		u64map__set(&l->copied, offset, known);
	}
	function->depths_at = (uint32_t)known;
	function->size = min_u64(function->size, known >> 32);
	return function->size;
}

static void keep_code(struct loader *l, struct go_function *function)
{
	uint8_t code[GO_MAX_SWITCH_SIZE];
	uint64_t file_off;

	if (function->size > sizeof(code) || l->code_kept > MAX_CODE_KEPT)
		return;
	l->code_kept += max_u64(function->size, 512);
	if (elf_file__locate(l->elf, l->table->text_vaddr + function->start, &file_off) &&
	    elf_file__read(l->elf, file_off, code, function->size))
		function->code_at = keep(l->table, code, function->size);
}

/* C functions that Go's linker has placed are listed too, without depths. */
static void add_function(struct loader *l, struct go_function function, uint32_t record_at)
{
	struct cursor record = part_at(l, l->functions_at + record_at, 44);

	if (cursor__u32(&record) != function.start)
		return;
	struct cursor name = part_at(l, l->names_at + cursor__u32(&record), MAX_NAME);

	cursor__seek(&record, 16);
	uint32_t depths = cursor__u32(&record);

	cursor__seek(&record, l->magic == MAGIC_1_18 ? 37 : 41);
	function.flags = cursor__u8(&record);
	if (record.overrun || !name.size || !depths || !keep_depths(l, depths, &function))
		return;
	function.name_at = keep(l->table, name.bytes, strnlen((const char *)name.bytes, name.size));
	if (function.flags & GO_WRITES_SP)
		keep_code(l, &function);
	vec_push(&l->table->functions, function);
}

static bool add_functions(struct loader *l)
{
	struct cursor c = part_at(l, l->functions_at, UINT64_MAX);
	uint32_t start = cursor__u32(&c);

	keep(l->table, "", 0);
	for (uint64_t i = 0; i < l->count; i++) {
		uint32_t record_at = cursor__u32(&c), end = cursor__u32(&c);

		/* Only entries that overlap can make the copy larger than the original. */
		if (end < start || l->table->bytes.count > l->whole.size + 2 * MAX_CODE_KEPT)
			return false;
		add_function(l, (struct go_function){ .start = start, .size = end - start },
			     record_at);
		start = end;
	}
	return true;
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

void go_table__load(struct go_table *table, struct elf_file *elf)
{
	struct loader l = { .table = table, .elf = elf };
	bool is_merged, found = false;
	const Elf64_Shdr *section = find_section(elf, &is_merged);

	if (!section)
		return;
	AUTO(free) uint8_t *bytes = elf_file__load_extra(elf, section);
	size_t at = 0;

	for (; bytes && at + HEADER_SIZE <= section->sh_size; at += elf->word) {
		found = parse_header(&l, cursor__over(bytes + at, section->sh_size - at));
		if (found || !is_merged)
			break;
	}
	table->word = elf->word;
	table->text_vaddr = found ? find_text(elf, section->sh_addr + at) : 0;
	if (!table->text_vaddr || !add_functions(&l))
		go_table__clear(table);
	u64map__clear(&l.copied);
}

void go_table__clear(struct go_table *table)
{
	vec_free(&table->functions);
	vec_free(&table->bytes);
}

static int compare_to_function(const void *key, const void *item)
{
	const struct go_function *function = item;
	uint64_t at = *(const uint64_t *)key;

	return at < function->start ? -1 : at - function->start >= function->size;
}

const struct go_function *go_table__find(const struct go_table *table, uint64_t vaddr)
{
	uint64_t at = vaddr - table->text_vaddr;

	if (!table->functions.count)
		return NULL;
	return bsearch(&at, table->functions.items, table->functions.count,
		       sizeof(struct go_function), compare_to_function);
}

int64_t go_table__depth(const struct go_table *table, const struct go_function *function,
			uint32_t into, uint32_t *cost)
{
	struct cursor c = cursor__over(table->bytes.items + function->depths_at,
				       table->bytes.count - function->depths_at);
	uint64_t end;
	int64_t depth = run_depths(&c, into, &end);

	*cost = c.at;
	return depth;
}
