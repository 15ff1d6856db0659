/* Tables that give each distinct value a small number: 0, 1, 2 and so on, in order of arrival. */
#pragma once

#include "base/vec.h"

/* Records of one size, compared byte by byte: they must have no padding. */
struct intern {
	size_t item_size;
	uint8_t *items;
	size_t count, capacity;
	uint64_t *slots; /* the hash's high half, then id + 1 */
	size_t slot_count;
};

#define INTERN_OF(type) ((struct intern){ .item_size = sizeof(type) })

/* The item's id. It was new if the id equals the count before the call. */
uint32_t intern__add(struct intern *table, const void *item);
/* Frees the contents and leaves the table empty and usable. */
void intern__clear(struct intern *table);
size_t intern__memory(const struct intern *table);
/* A copy with the same ids, at the cost of a memcpy. It has no index: nothing may be added. */
struct intern intern__copy_items(const struct intern *table);

/* Valid until the next intern__add. */
static inline const void *intern__item(const struct intern *table, uint32_t id)
{
	return table->items + id * table->item_size;
}

/* Strings. Zeroed is empty. */
struct strings {
	struct intern index;
	VEC(char *) texts;
	size_t bytes;
};

/* `text` need not be terminated; it ends at `length` bytes or at a NUL. */
uint32_t strings__add(struct strings *table, const char *text, size_t length);
void strings__clear(struct strings *table);
struct strings strings__copy(const struct strings *table);

/* Valid until strings__clear. */
static inline const char *strings__text(const struct strings *table, uint32_t id)
{
	return table->texts.items[id];
}
