/* A growing buffer for binary formats: the writing side of cursor.h. */
#pragma once

#include "base/vec.h"

#define ULEB_MAX_SIZE 10

/* Zeroed is empty; vec_free frees it. */
struct bytes {
	uint8_t *items;
	size_t count, capacity;
};

/* LEB128, which protocol buffers call a varint. Returns its size. */
static inline size_t encode_uleb(uint8_t out[ULEB_MAX_SIZE], uint64_t value)
{
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		out[size++] = value | 0x80;
	out[size] = value;
	return size + 1;
}

static inline void bytes__put_uleb(struct bytes *out, uint64_t value)
{
	vec_reserve(out, out->count + ULEB_MAX_SIZE);
	out->count += encode_uleb(out->items + out->count, value);
}

static inline void bytes__put(struct bytes *out, const void *bytes, size_t size)
{
	if (!size)
		return;
	vec_reserve(out, out->count + size);
	memcpy(out->items + out->count, bytes, size);
	out->count += size;
}
