/* Open addressing with linear probing. Removal shifts entries back, so there are no tombstones. */
#include "base/u64map.h"

#include <stdlib.h>

#include "base/hash.h"

/* The key's slot, or the empty one where it belongs. */
static struct u64map_entry *find(const struct u64map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, i = hash_u64(key) & mask;

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & mask;
	return &map->slots[i];
}

static void resize(struct u64map *map, size_t capacity)
{
	struct u64map old = *map;

	map->slots = xcalloc(capacity, sizeof(*map->slots));
	map->capacity = capacity;
	u64map_for_each(entry, &old)
		*find(map, entry->key) = *entry;
	free(old.slots);
}

uint64_t u64map__get(const struct u64map *map, uint64_t key)
{
	return map->count ? find(map, key)->value : 0;
}

void *u64map__get_pointer(const struct u64map *map, uint64_t key)
{
	return map->count ? find(map, key)->pointer : NULL;
}

void u64map__set(struct u64map *map, uint64_t key, uint64_t value)
{
	if ((map->count + 1) * 3 > map->capacity * 2)
		resize(map, max_u64(8, map->capacity * 2));
	struct u64map_entry *slot = find(map, key);

	map->count += !slot->value;
	*slot = (struct u64map_entry){ .key = key, .value = value };
}

void u64map__set_pointer(struct u64map *map, uint64_t key, void *pointer)
{
	u64map__set(map, key, (uintptr_t)pointer);
}

void u64map__remove(struct u64map *map, uint64_t key)
{
	if (!u64map__get(map, key))
		return;
	size_t mask = map->capacity - 1, gap = find(map, key) - map->slots;

	for (size_t i = (gap + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		size_t home = hash_u64(map->slots[i].key) & mask;

		if (((i - home) & mask) >= ((i - gap) & mask)) {
			map->slots[gap] = map->slots[i];
			gap = i;
		}
	}
	map->slots[gap].value = 0;
	if (--map->count * 16 < map->capacity && map->capacity > 64)
		resize(map, map->capacity / 4);
}

void u64map__clear(struct u64map *map)
{
	free(map->slots);
	*map = (struct u64map){ 0 };
}

struct u64map_entry *u64map__next(const struct u64map *map, const struct u64map_entry *entry)
{
	for (size_t i = entry ? entry - map->slots + 1 : 0; i < map->capacity; i++) {
		if (map->slots[i].value)
			return &map->slots[i];
	}
	return NULL;
}
