#include "debuginfo/exported_names.h"

#include "object/image_parts.h"

static struct exported *slot_of(struct exported_names *exports, const char *name)
{
	uint32_t id = strings__add(&exports->names, name, SYMTAB_MAX_NAME);

	vec_extend(&exports->by_name, (size_t)id + 1);
	return &exports->by_name.items[id];
}

static void add(struct exported_names *exports, const struct symtab_entry *entry)
{
	if (entry->flags & (SYMBOL_LOCAL | SYMBOL_OLD_VERSION))
		return;
	struct exported *known = slot_of(exports, entry->name);

	if (known->kind && known->vaddr != entry->start)
		known->kind = EXPORT_AMBIGUOUS;
	else if (!known->kind)
		*known = (struct exported){ entry->flags & SYMBOL_RESOLVER ? EXPORT_RESOLVER
									   : EXPORT_FUNCTION,
					    entry->start };
}

struct exported exported_names__find(struct exported_names *exports, const struct image *image,
				     const char *name)
{
	if (!exports->by_name.count) {
		vec_for_each(entry, &image->symtab.entries)
			add(exports, entry);
		vec_for_each(entry, &image->symtab.aliases)
			add(exports, entry);
	}
	return *slot_of(exports, name);
}

void exported_names__clear(struct exported_names *exports)
{
	strings__clear(&exports->names);
	vec_free(&exports->by_name);
}
