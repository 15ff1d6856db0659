/*
 * kallsyms gives no sizes, so a function ends where the next symbol begins. That alone would let
 * the last function of one object swallow whatever follows, so each object has an end as well.
 */
#include "system/kallsyms.h"

#include <elf.h>
#include <fcntl.h>

#include "base/compressed_pages.h"
#include "base/cursor.h"
#include "base/intern.h"
#include "system/procfs.h"

#define PAGE_MASK 0xfffULL

struct ksym {
	uint64_t address;
	uint32_t name; /* offset in `names` */
	uint16_t object;
	uint8_t rank; /* among aliases the lowest wins */
	bool is_code;
};

struct kernel_object {
	uint64_t base, end; /* `end` is 0 where nothing says */
};

struct kallsyms {
	VEC(struct ksym) symbols;
	VEC(char) names;
	struct compressed_pages *pages; /* of those, or NULL */
	struct strings modules; /* ids index `objects`; the kernel is "" */
	VEC(struct kernel_object) objects;
	struct kernel_object scheduler;
};

static struct kernel_object *object_named(struct kallsyms *table, const char *name, size_t length,
					  uint16_t *id)
{
	*id = min_u64(strings__add(&table->modules, name, length), UINT16_MAX);
	vec_extend(&table->objects, *id + 1U);
	return &table->objects.items[*id];
}

/* Section labels and padding share addresses with functions, or lie between them. */
static bool is_label(const char *name)
{
	size_t length = strlen(name);
	const char *tail = name + (length > 11 ? length - 11 : 0);

	return name[0] == '_' &&
	       (!strcmp(name, "_stext") || !strcmp(name, "_text") || !strcmp(name, "_etext") ||
		!strcmp(name, "_sinittext") || !strcmp(name, "_einittext") ||
		!strcmp(tail, "_text_start") || strstr(tail, "_text_end"));
}

static uint8_t rank_of(char type, const char *name)
{
	/* A system call without arguments has one body for every ABI; boot code has aliases too. */
	bool other_abi = !strncmp(name, "__ia32_", 7) || !strncmp(name, "__x32_", 6) ||
			 !strncmp(name, "__pi_", 5);

	return is_label(name) << 4 | (type != 'T') << 3 | other_abi << 2 |
	       min_u64(strspn(name, "_"), 3);
}

static void note_landmark(struct kallsyms *table, const char *name, uint64_t address)
{
	if (name[0] != '_')
		return;
	if (!strcmp(name, "_stext"))
		table->objects.items[0].base = address;
	else if (!strcmp(name, "_etext"))
		table->objects.items[0].end = address;
	else if (!strcmp(name, "__sched_text_start"))
		table->scheduler.base = address;
	else if (!strcmp(name, "__sched_text_end"))
		table->scheduler.end = address;
}

/* `ADDRESS TYPE NAME`, then a tab and `[MODULE]` for what is not built in. */
static void parse_symbol(struct kallsyms *table, char *line)
{
	char *at;
	struct ksym symbol = { .address = strtoull(line, &at, 16), .name = table->names.count };

	if (!symbol.address || at[0] != ' ' || !at[1] || at[2] != ' ')
		return;
	char type = at[1], *name = at + 3;
	size_t length = strcspn(name, "\t \n");
	const char *module = strchr(name + length, '[');

	name[length] = '\0';
	struct kernel_object *object =
		module ? object_named(table, module + 1, strcspn(module + 1, "]"), &symbol.object)
		       : &table->objects.items[0];

	symbol.is_code = strchr("tTwW", type) && !is_label(name);
	symbol.rank = rank_of(type, name);
	if (!module)
		note_landmark(table, name, symbol.address);
	else if (symbol.is_code && (!object->base || symbol.address < object->base))
		object->base = symbol.address;
	/* What is no function only ends the one before it. */
	length = symbol.is_code ? length : 0;
	vec_extend(&table->names, symbol.name + length + 1);
	memcpy(table->names.items + symbol.name, name, length);
	vec_push(&table->symbols, symbol);
}

/* `NAME SIZE USERS DEPENDENTS STATE ADDRESS` */
static void parse_module(struct kallsyms *table, char *line)
{
	size_t length = strcspn(line, " ");
	const char *address = strstr(line, " 0x");
	uint16_t id;

	if (length && address)
		object_named(table, line, length, &id)->end =
			strtoull(address, NULL, 16) + strtoull(line + length, NULL, 10);
}

static void parse_lines(struct kallsyms *table, FILE *file,
			void (*parse)(struct kallsyms *, char *))
{
	AUTO(free) char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0)
		parse(table, line);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct ksym *a = left, *b = right;

	return compare_u64(a->address, b->address) ?: a->rank - b->rank ?: compare_u64(a->name, b->name);
}

/* The kernel's own symbols come first and in order, and modules lie above them. */
static void sort_by_address(struct kallsyms *table)
{
	struct ksym *symbols = table->symbols.items;
	size_t count = table->symbols.count, placed = 1;
	uint64_t lowest = UINT64_MAX;

	while (placed < count && symbols[placed - 1].address <= symbols[placed].address)
		placed++;
	if (placed >= count)
		return;
	for (size_t i = placed; i < count; i++)
		lowest = min_u64(lowest, symbols[i].address);
	while (placed && symbols[placed - 1].address > lowest)
		placed--;
	qsort(symbols + placed, count - placed, sizeof(*symbols), compare_symbols);
}

struct kallsyms *kallsyms__read(FILE *symbols, FILE *modules)
{
	struct kallsyms *table = xcalloc(1, sizeof(*table));
	size_t kept = 0;
	uint16_t kernel;

	object_named(table, "", 0, &kernel);
	parse_lines(table, symbols, parse_symbol);
	parse_lines(table, modules, parse_module);
	sort_by_address(table);
	vec_for_each(symbol, &table->symbols) {
		if (!kept || table->symbols.items[kept - 1].address != symbol->address)
			table->symbols.items[kept++] = *symbol;
		else if (compare_symbols(symbol, &table->symbols.items[kept - 1]) < 0)
			table->symbols.items[kept - 1] = *symbol;
	}
	table->symbols.count = kept;
	return table;
}

void kallsyms__free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	vec_free(&kallsyms->symbols);
	compressed_pages__free(kallsyms->pages);
	vec_free(&kallsyms->names);
	vec_free(&kallsyms->objects);
	strings__clear(&kallsyms->modules);
	free(kallsyms);
}

void kallsyms__compress(struct kallsyms *kallsyms)
{
	compressed_pages__shrink(&kallsyms->pages, kallsyms->names.items, kallsyms->names.count);
}

bool kallsyms__is_hidden(const struct kallsyms *kallsyms)
{
	return !kallsyms->symbols.count;
}

bool kallsyms__is_core(const struct kallsyms *kallsyms, uint64_t address)
{
	return address >= kallsyms->objects.items[0].base &&
	       address < kallsyms->objects.items[0].end;
}

bool kallsyms__is_scheduler(const struct kallsyms *kallsyms, uint64_t address)
{
	return address >= kallsyms->scheduler.base && address < kallsyms->scheduler.end;
}

/* Since 6.4 a module's size is that of all its parts, which lie apart, so it may bound too little.
 */
static uint64_t end_of(const struct kallsyms *kallsyms, const struct ksym *symbol)
{
	uint64_t end = kallsyms->objects.items[symbol->object].end;
	bool is_last = symbol == &kallsyms->symbols.items[kallsyms->symbols.count - 1] ||
		       symbol[1].object != symbol->object || !symbol[1].is_code;

	return !end || (symbol->object && is_last) ? (symbol->address | PAGE_MASK) + 1 : end;
}

struct kernel_symbol kallsyms__find(const struct kallsyms *kallsyms, uint64_t address)
{
	struct kernel_symbol nowhere = { .base = kallsyms->objects.items[0].base };
	size_t low = vec_count_up_to(&kallsyms->symbols, address, address);

	if (!low)
		return nowhere;
	const struct ksym *symbol = &kallsyms->symbols.items[low - 1];
	const struct kernel_object *object = &kallsyms->objects.items[symbol->object];

	if (!symbol->is_code || address >= end_of(kallsyms, symbol))
		return nowhere;
	compressed_pages__restore_string(kallsyms->pages, kallsyms->names.items + symbol->name);
	return (struct kernel_symbol){
		.module = symbol->object ? strings__text(&kallsyms->modules, symbol->object) : NULL,
		.name = kallsyms->names.items + symbol->name,
		.base = object->base,
		.start = symbol->address,
	};
}

struct build_id kernel_build_id(const char *module)
{
	AUTO(free)
	char *path = module ? xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module)
			    : xstrdup("/sys/kernel/notes");
	uint8_t bytes[4096];
	long size = read_bytes_at(AT_FDCWD, path, bytes, sizeof(bytes));
	struct cursor notes = cursor__over(bytes, size > 0 ? size : 0);
	struct build_id id = { 0 };

	while (cursor__left(&notes) && !id.size) {
		uint64_t name_size = cursor__u32(&notes), value_size = cursor__u32(&notes);
		uint32_t type = cursor__u32(&notes);
		const char *name = cursor__take(&notes, (name_size + 3) & ~3ULL);
		const uint8_t *value = cursor__take(&notes, (value_size + 3) & ~3ULL);

		if (value && name && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(name, "GNU", 4)) {
			id.size = min_u64(value_size, BUILD_ID_MAX);
			memcpy(id.bytes, value, id.size);
		}
	}
	return id;
}
