/*
 * A bounds-checked reader for little-endian binary formats. A read past the end yields zeros and
 * is remembered, so a parser reads a whole record and then checks `overrun` once.
 */
#pragma once

#include <string.h>

#include "base/util.h"

struct cursor {
	const uint8_t *bytes;
	size_t size;
	size_t at; /* stays at the failed read after an overrun */
	bool overrun;
};

static inline struct cursor cursor__over(const void *bytes, size_t size)
{
	return (struct cursor){ .bytes = bytes, .size = size };
}

static inline size_t cursor__left(const struct cursor *c)
{
	return c->overrun ? 0 : c->size - c->at;
}

/* The next `size` bytes, or NULL. */
static inline const void *cursor__take(struct cursor *c, uint64_t size)
{
	if (c->overrun || size > c->size - c->at || !c->bytes) {
		c->overrun |= size > 0;
		return NULL;
	}
	c->at += size;
	return c->bytes + c->at - size;
}

static inline void cursor__seek(struct cursor *c, uint64_t at)
{
	if (at > c->size)
		c->overrun = true;
	else if (!c->overrun)
		c->at = at;
}

/* A cursor over the next `size` bytes alone. */
static inline struct cursor cursor__slice(struct cursor *c, uint64_t size)
{
	const void *bytes = cursor__take(c, size);

	return (struct cursor){ .bytes = bytes, .size = bytes ? size : 0, .overrun = c->overrun };
}

/* An unsigned number of at most 8 bytes. */
static inline uint64_t cursor__uint(struct cursor *c, size_t size)
{
	const void *bytes = cursor__take(c, size);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

static inline uint8_t cursor__u8(struct cursor *c)
{
	return cursor__uint(c, 1);
}

static inline uint16_t cursor__u16(struct cursor *c)
{
	return cursor__uint(c, 2);
}

static inline uint32_t cursor__u32(struct cursor *c)
{
	return cursor__uint(c, 4);
}

static inline uint64_t cursor__u64(struct cursor *c)
{
	return cursor__uint(c, 8);
}

/* LEB128. A number longer than ten bytes is an overrun. */
uint64_t cursor__uleb(struct cursor *c);
int64_t cursor__sleb(struct cursor *c);
/* A NUL-terminated string, in place; "" after an overrun. */
const char *cursor__string(struct cursor *c);
