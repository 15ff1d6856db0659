#include "object/symtab.h"

#define MAX_NESTING 16
#define MAX_COMPARED 256

void symtab__adopt(struct symtab *symtab, char *strings, size_t size)
{
	vec_push(&symtab->strings, (struct symtab_strings){ strings, size });
}

void symtab__clear(struct symtab *symtab)
{
	vec_for_each(strings, &symtab->strings) {
		compressed_pages__free(strings->pages);
		free(strings->bytes);
	}
	vec_free(&symtab->strings);
	vec_free(&symtab->entries);
	vec_free(&symtab->aliases);
}

size_t symtab__memory(const struct symtab *symtab)
{
	size_t size = (symtab->entries.count + symtab->aliases.count) * sizeof(struct symtab_entry);

	vec_for_each(strings, &symtab->strings)
		size += strings->size - compressed_pages__saving(strings->pages);
	return size;
}

void symtab__compress(struct symtab *symtab)
{
	vec_for_each(strings, &symtab->strings)
		compressed_pages__shrink(&strings->pages, strings->bytes, strings->size);
}

void symtab__restore_name(const struct symtab *symtab, const struct symtab_entry *entry)
{
	vec_for_each(strings, &symtab->strings)
		compressed_pages__restore_string(strings->pages, entry->name);
}

/* Leading underscores mark an internal alias, except on the vDSO's documented names. */
static size_t underscores(const char *name)
{
	size_t count = 0;

	while (count < 3 && name[count] == '_')
		count++;
	return strncmp(name, "__vdso_", 7) ? count : 0;
}

static int compare_flag(const struct symtab_entry *a, const struct symtab_entry *b, int flag)
{
	return (a->flags & flag) - (b->flags & flag);
}

/* Negative if `a` is the better name. The order of the tables plays no part. */
static int compare_aliases(const struct symtab_entry *a, const struct symtab_entry *b)
{
	int order = compare_flag(a, b, SYMBOL_LOCAL) ?: compare_flag(a, b, SYMBOL_OLD_VERSION);

	order = order ?: compare_u64(underscores(a->name), underscores(b->name));
	order = order ?: compare_flag(a, b, SYMBOL_WEAK);
	order = order
			?: compare_u64(strnlen(a->name, MAX_COMPARED),
				       strnlen(b->name, MAX_COMPARED));
	return order ?: strncmp(a->name, b->name, SYMTAB_MAX_NAME);
}

static int compare_starts(const void *left, const void *right)
{
	const struct symtab_entry *a = left, *b = right;

	return compare_u64(a->start, b->start);
}

static int compare_starts_and_names(const void *left, const void *right)
{
	return compare_starts(left, right) ?: compare_aliases(left, right);
}

static bool is_sorted(const struct symtab *symtab)
{
	for (size_t i = 1; i < symtab->entries.count; i++) {
		if (symtab->entries.items[i - 1].start > symtab->entries.items[i].start)
			return false;
	}
	return true;
}

static void cut_version(struct symtab_entry *entry)
{
	if (!(entry->flags & SYMBOL_VERSIONED))
		return;
	char *version = memchr(entry->name, '@', strnlen(entry->name, SYMTAB_MAX_NAME));

	if (version)
		*version = 0;
	entry->flags &= ~SYMBOL_VERSIONED;
}

/* A name of another size is a label or another entry point, and no function with this code. */
static void keep_aliases(struct symtab *symtab, const struct symtab_entry *best, size_t first,
			 size_t end)
{
	for (size_t at = first; end - first > 1 && at < end; at++) {
		const struct symtab_entry *alias = &symtab->entries.items[at];

		if (!(alias->flags & SYMBOL_SIZELESS) && alias->size == best->size &&
		    strncmp(alias->name, best->name, SYMTAB_MAX_NAME))
			vec_push(&symtab->aliases, *alias);
	}
}

/* Reduces the run of symbols that start with the one at `*at` to one, and moves past it. */
static struct symtab_entry merge_aliases(struct symtab *symtab, size_t *at)
{
	struct symtab_entry best = symtab->entries.items[*at];
	size_t first = *at;
	uint32_t largest = 0;

	for (; *at < symtab->entries.count; ++*at) {
		struct symtab_entry *alias = &symtab->entries.items[*at];

		if (alias->start != best.start)
			break;
		cut_version(alias);
		if (!(alias->flags & SYMBOL_SIZELESS))
			largest = max_u64(largest, alias->size);
		if (alias->name == best.name || compare_aliases(alias, &best) < 0)
			best = *alias;
	}
	if (largest && (best.flags & SYMBOL_SIZELESS)) {
		best.size = largest;
		best.flags &= ~SYMBOL_SIZELESS;
	}
	keep_aliases(symtab, &best, first, *at);
	return best;
}

/* The symbol that holds `vaddr` among entry `number` - 1 and those around it; 0 or its number. */
static size_t find_outward(const struct symtab *symtab, size_t number, uint64_t vaddr)
{
	for (int depth = 0; number && depth < MAX_NESTING; depth++) {
		const struct symtab_entry *entry = &symtab->entries.items[number - 1];

		if (vaddr - entry->start < entry->size)
			return number;
		number = entry->outer;
	}
	return 0;
}

static void bound_by_fde(struct symtab_entry *entry, const struct eh_frame *eh)
{
	const struct fde_range *own = eh_frame__find(eh, entry->start);
	const struct fde_range *next = eh_frame__next(eh, entry->start);

	if (own)
		entry->size = min_u64(entry->size, own->start + own->size - entry->start);
	else if (next)
		entry->size = min_u64(entry->size, next->start - entry->start);
}

void symtab__finish(struct symtab *symtab, const struct eh_frame *eh)
{
	struct symtab_entry *entries = symtab->entries.items;
	size_t kept = 0, old_aliases = symtab->aliases.count;

	if (!is_sorted(symtab))
		vec_sort(&symtab->entries, compare_starts);
	for (size_t at = 0; at < symtab->entries.count;) {
		struct symtab_entry entry = merge_aliases(symtab, &at);

		entry.outer = find_outward(symtab, kept, entry.start);
		if (entry.flags & SYMBOL_SIZELESS) {
			if (entry.outer) /* a label inside a function */
				continue;
			if (at < symtab->entries.count)
				entry.size = min_u64(entry.size, entries[at].start - entry.start);
			bound_by_fde(&entry, eh);
		}
		entries[kept++] = entry;
	}
	if (symtab->aliases.count > old_aliases)
		vec_sort(&symtab->aliases, compare_starts_and_names);
	symtab->entries.count = kept;
	symtab->entries.capacity = kept + 1;
	symtab->entries.items = xreallocarray(entries, kept + 1, sizeof(*entries));
}

struct symtab_entry *symtab__find(const struct symtab *symtab, uint64_t vaddr)
{
	size_t low = vec_count_up_to(&symtab->entries, start, vaddr);
	size_t number = find_outward(symtab, low, vaddr);

	if (!number)
		return NULL;
	symtab__restore_name(symtab, &symtab->entries.items[number - 1]);
	return &symtab->entries.items[number - 1];
}
