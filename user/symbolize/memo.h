/* Remembers the frame last given to a place, so that a hot address is named only once. */
#pragma once

#include <string.h>

#include "base/hash.h"
#include "event/catalog.h"

#define MEMO_LEAST_SLOTS (1U << 11)
#define MEMO_MOST_SLOTS (1U << 16)

struct memo_slot {
	uint64_t serial, offset;
	uint32_t dso;
	uint32_t frame; /* 0 if the slot is free */
};

/* Zeroed is empty. It uses more of its slots as it fills: those never touched take no memory. */
struct frame_memo {
	uint64_t generation;
	uint32_t doublings, misses;
	struct memo_slot slots[MEMO_MOST_SLOTS];
};

static inline size_t frame_memo__size(const struct frame_memo *memo)
{
	return (size_t)MEMO_LEAST_SLOTS << memo->doublings;
}

static inline size_t frame_memo__index(const struct frame_memo *memo, uint64_t serial,
				       uint64_t offset)
{
	return hash_u64(offset ^ serial << 40) & (frame_memo__size(memo) - 1);
}

static inline bool memo_slot__is(const struct memo_slot *slot, uint64_t serial, uint32_t dso,
				 uint64_t offset)
{
	return slot->serial == serial && slot->offset == offset && slot->dso == dso;
}

/* The key's slot. If its frame is 0, the caller fills that in. */
static inline struct memo_slot *frame_memo__slot(struct frame_memo *memo, uint64_t serial,
						 uint32_t dso, uint64_t offset)
{
	struct memo_slot *slot = &memo->slots[frame_memo__index(memo, serial, offset)];

	if (memo_slot__is(slot, serial, dso, offset))
		return slot;
	size_t size = frame_memo__size(memo);

	if (size < MEMO_MOST_SLOTS && ++memo->misses > size / 2) {
		/* A key's slot is now its old one or the same in the new half. */
		memcpy(memo->slots + size, memo->slots, size * sizeof(*slot));
		memo->doublings++;
		slot = &memo->slots[frame_memo__index(memo, serial, offset)];
	}
	*slot = (struct memo_slot){ .serial = serial, .offset = offset, .dso = dso };
	return slot;
}

/* Forgets everything if the catalog has, and says so. */
static inline bool frame_memo__follow(struct frame_memo *memo, const struct catalog *catalog)
{
	uint64_t generation = catalog__generation(catalog);
	bool is_outdated = memo->generation && memo->generation != generation;

	if (is_outdated) {
		memset(memo->slots, 0, frame_memo__size(memo) * sizeof(*memo->slots));
		memo->misses = 0;
	}
	memo->generation = generation;
	return is_outdated;
}
