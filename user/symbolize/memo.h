/* Remembers the frame last given to a place, so that a hot address is named only once. */
#pragma once

#include <string.h>

#include "base/hash.h"
#include "event/catalog.h"

#define MEMO_SLOTS (1U << 16)

struct memo_slot {
	uint64_t serial, offset;
	uint32_t dso;
	uint32_t frame; /* 0 if the slot is free */
};

struct frame_memo {
	uint64_t generation;
	struct memo_slot slots[MEMO_SLOTS];
};

static inline size_t frame_memo__index(uint64_t serial, uint64_t offset)
{
	return hash_u64(offset ^ serial << 40) % MEMO_SLOTS;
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
	struct memo_slot *slot = &memo->slots[frame_memo__index(serial, offset)];

	if (!memo_slot__is(slot, serial, dso, offset))
		*slot = (struct memo_slot){ .serial = serial, .offset = offset, .dso = dso };
	return slot;
}

/* Forgets everything if the catalog has, and says so. */
static inline bool frame_memo__follow(struct frame_memo *memo, const struct catalog *catalog)
{
	uint64_t generation = catalog__generation(catalog);
	bool is_outdated = memo->generation && memo->generation != generation;

	if (is_outdated)
		memset(memo->slots, 0, sizeof(memo->slots));
	memo->generation = generation;
	return is_outdated;
}
