#include "object/go_table.h"

#include "base/u64map.h"

#define MAX_CODE_KEPT (256 * KIB)

struct loader {
	struct go_table *table;
	struct elf_file *elf;
	struct pclntab section;
	struct u64map copied; /* many functions share one table of depths: its size and its copy */
	size_t code_kept;
};

static uint32_t keep(struct go_table *table, const void *bytes, size_t size)
{
	size_t at = table->bytes.count;

	vec_extend(&table->bytes, at + size + 1);
	memcpy(table->bytes.items + at, bytes, size);
	return at;
}

static bool keep_depths(struct loader *l, uint32_t offset, struct go_function *function)
{
	uint64_t known = u64map__get(&l->copied, offset), size;

	if (!known) {
		struct cursor c = pclntab__part(&l->section, l->section.values_at + offset,
						GO_MAX_DEPTHS_SIZE);

		pclntab_run_values(&c, UINT64_MAX, &size);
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
	struct cursor record = pclntab__part(&l->section, l->section.functions_at + record_at, 44);

	if (cursor__u32(&record) != function.start)
		return;
	struct cursor name =
		pclntab__part(&l->section, l->section.names_at + cursor__u32(&record), GO_MAX_NAME);

	cursor__seek(&record, 16);
	uint32_t depths = cursor__u32(&record);

	cursor__seek(&record, l->section.is_before_1_20 ? 37 : 41);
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
	struct cursor c = pclntab__part(&l->section, l->section.functions_at, UINT64_MAX);
	uint32_t start = cursor__u32(&c);

	keep(l->table, "", 0);
	for (uint64_t i = 0; i < l->section.count; i++) {
		uint32_t record_at = cursor__u32(&c), end = cursor__u32(&c);

		/* Only entries that overlap can make the copy larger than the original. */
		if (end < start ||
		    l->table->bytes.count > l->section.whole.size + 2 * MAX_CODE_KEPT)
			return false;
		add_function(l, (struct go_function){ .start = start, .size = end - start },
			     record_at);
		start = end;
	}
	return true;
}

void go_table__load(struct go_table *table, struct elf_file *elf)
{
	struct loader l = { .table = table, .elf = elf };

	if (pclntab__load(&l.section, elf)) {
		table->word = elf->word;
		table->quantum = l.section.quantum;
		table->text_vaddr = l.section.text_vaddr;
		if (!add_functions(&l))
			go_table__clear(table);
	}
	pclntab__release(&l.section);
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
	int64_t depth = pclntab_run_values(&c, into, &end);

	*cost = c.at;
	return depth;
}
