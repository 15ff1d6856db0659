/* Growable arrays. `VEC(int) v = { 0 };` is empty; growing may move the items. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

#define VEC(type)                                                     \
	struct {                                                      \
		type *items; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t count, capacity;                               \
	}

static inline void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (items && wanted <= *capacity)
		return items;
	*capacity = max_u64(wanted, max_u64(8, *capacity * 2));
	return xreallocarray(items, *capacity, item_size);
}

/* Makes room for `wanted` items in all. */
#define vec_reserve(v, wanted) \
	((v)->items = vec_grow((v)->items, &(v)->capacity, (wanted), sizeof(*(v)->items)))

#define vec_push(v, ...)                                \
	do {                                            \
		vec_reserve(v, (v)->count + 1);         \
		(v)->items[(v)->count] = (__VA_ARGS__); \
		(v)->count++;                           \
	} while (0)

/* Lengthens the array to at least `wanted` items, the new ones zeroed. */
#define vec_extend(v, wanted)                                                 \
	do {                                                                  \
		size_t wanted_ = (wanted);                                    \
		if (wanted_ > (v)->count) {                                   \
			vec_reserve(v, wanted_);                              \
			memset((v)->items + (v)->count, 0,                    \
			       (wanted_ - (v)->count) * sizeof(*(v)->items)); \
			(v)->count = wanted_;                                 \
		}                                                             \
	} while (0)

/* `to` must be empty. */
#define vec_copy(to, from)                                                                      \
	do {                                                                                    \
		if ((from)->count)                                                              \
			(to)->items =                                                           \
				xmemdup((from)->items, (from)->count * sizeof(*(from)->items)); \
		(to)->count = (to)->capacity = (from)->count;                                   \
	} while (0)

#define vec_sort(v, compare)                                                         \
	do {                                                                         \
		if ((v)->count > 1)                                                  \
			qsort((v)->items, (v)->count, sizeof(*(v)->items), compare); \
	} while (0)

/* How many items have `field` at or under `key`, in an array that is sorted by it. */
#define vec_count_up_to(v, field, key)                                                           \
	({                                                                                       \
		size_t low_ = 0, left_ = (v)->count;                                             \
		for (; left_ > 1; left_ -= left_ / 2) {                                          \
			/* Without branches, the two places that may come next load together. */ \
			__builtin_prefetch(&(v)->items[low_ + left_ / 4]);                       \
			__builtin_prefetch(&(v)->items[low_ + left_ / 2 + left_ / 4]);           \
			low_ += (v)->items[low_ + left_ / 2].field <= (key) ? left_ / 2 : 0;     \
		}                                                                                \
		low_ + (left_ && (v)->items[low_].field <= (key));                               \
	})

#define vec_free(v)                         \
	do {                                \
		free((v)->items);           \
		memset(v, 0, sizeof(*(v))); \
	} while (0)

/* Declares `it` as a pointer to each item in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define vec_for_each(it, v) \
	for (typeof(&*(v)->items) it = (v)->items; it && it < (v)->items + (v)->count; it++)
/* NOLINTEND(bugprone-macro-parentheses) */
