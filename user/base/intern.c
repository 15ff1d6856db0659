#include "base/intern.h"

#include "base/hash.h"

static void grow_slots(struct intern *table)
{
	size_t count = max_u64(16, table->slot_count * 2);
	uint64_t *slots = xcalloc(count, sizeof(*slots));

	for (size_t i = 0; i < table->slot_count; i++) {
		if (!table->slots[i])
			continue;
		size_t at = (table->slots[i] >> 32) & (count - 1);

		while (slots[at])
			at = (at + 1) & (count - 1);
		slots[at] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
	table->slot_count = count;
}

static inline __attribute__((always_inline)) uint32_t add_sized(struct intern *table,
								const void *item, size_t item_size)
{
	if ((table->count + 1) * 3 > table->slot_count * 2)
		grow_slots(table);
	uint64_t hash = hash_bytes(item, item_size) >> 32;
	size_t mask = table->slot_count - 1, at = hash & mask;

	for (; table->slots[at]; at = (at + 1) & mask) {
		uint32_t id = (uint32_t)table->slots[at] - 1;

		if (table->slots[at] >> 32 == hash &&
		    !memcmp(table->items + id * item_size, item, item_size))
			return id;
	}
	if (table->count == INT32_MAX)
		out_of_memory();
	table->items = vec_grow(table->items, &table->capacity, table->count + 1, table->item_size);
	memcpy(table->items + table->count * table->item_size, item, table->item_size);
	table->slots[at] = hash << 32 | ++table->count;
	return table->count - 1;
}

/* With a constant size, hashing and comparing take a few instructions and no call. */
uint32_t intern__add(struct intern *table, const void *item)
{
	switch (table->item_size) {
	case 8:
		return add_sized(table, item, 8);
	case 16:
		return add_sized(table, item, 16);
	case 24:
		return add_sized(table, item, 24);
	default:
		return add_sized(table, item, table->item_size);
	}
}

void intern__clear(struct intern *table)
{
	free(table->items);
	free(table->slots);
	*table = (struct intern){ .item_size = table->item_size };
}

size_t intern__memory(const struct intern *table)
{
	return table->count * table->item_size + table->slot_count * sizeof(*table->slots);
}

struct intern intern__copy_items(const struct intern *table)
{
	struct intern copy = { table->item_size, .count = table->count, .capacity = table->count };

	if (table->count)
		copy.items = xmemdup(table->items, table->count * table->item_size);
	return copy;
}

struct strings strings__copy(const struct strings *table)
{
	const struct intern *index = &table->index;
	struct strings copy = { intern__copy_items(index), .bytes = table->bytes };

	copy.index.slot_count = index->slot_count;
	if (index->slot_count)
		copy.index.slots = xmemdup(index->slots, index->slot_count * sizeof(*index->slots));
	vec_for_each(text, &table->texts)
		vec_push(&copy.texts, xstrdup(*text));
	return copy;
}

uint32_t strings__add(struct strings *table, const char *text, size_t length)
{
	length = strnlen(text, length);
	table->index.item_size = sizeof(uint64_t);
	/* A string whose hash is taken by another tries the next value. */
	for (uint64_t key = hash_bytes(text, length);; key++) {
		uint32_t id = intern__add(&table->index, &key);

		if (id == table->texts.count) {
			vec_push(&table->texts, xstrndup(text, length));
			table->bytes += length + 32;
			return id;
		}
		const char *known = strings__text(table, id);

		if (!strncmp(known, text, length) && !known[length])
			return id;
	}
}

void strings__clear(struct strings *table)
{
	vec_for_each(text, &table->texts)
		free(*text);
	vec_free(&table->texts);
	intern__clear(&table->index);
	table->bytes = 0;
}
