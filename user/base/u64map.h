/* A hash table from any 64-bit key to a non-zero value or a non-NULL pointer. Zeroed is empty. */
#pragma once

#include "base/util.h"

struct u64map_entry {
	uint64_t key;
	union {
		uint64_t value;
		void *pointer;
	};
};

struct u64map {
	struct u64map_entry *slots;
	size_t count, capacity;
};

/* These give 0 or NULL for an absent key. */
uint64_t u64map__get(const struct u64map *map, uint64_t key);
void *u64map__get_pointer(const struct u64map *map, uint64_t key);
/* Adds or replaces. */
void u64map__set(struct u64map *map, uint64_t key, uint64_t value);
void u64map__set_pointer(struct u64map *map, uint64_t key, void *pointer);
void u64map__remove(struct u64map *map, uint64_t key);
/* Frees the table, not what it points to, and leaves it empty. */
void u64map__clear(struct u64map *map);

static inline size_t u64map__memory(const struct u64map *map)
{
	return map->capacity * sizeof(*map->slots);
}

/* The first entry after `entry`, or after none for NULL. The order differs from run to run. */
struct u64map_entry *u64map__next(const struct u64map *map, const struct u64map_entry *entry);

/* The body must not add or remove entries. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define u64map_for_each(it, map) \
	for (struct u64map_entry *it = u64map__next(map, NULL); it; it = u64map__next(map, it))
/* NOLINTEND(bugprone-macro-parentheses) */
