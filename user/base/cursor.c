#include "base/cursor.h"

static inline uint64_t read_leb(struct cursor *c, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor__u8(c);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift + 7 < 64)
			value |= ~0ULL << (shift + 7);
		return c->overrun ? 0 : value;
	}
	c->overrun = true;
	return 0;
}

uint64_t cursor__uleb(struct cursor *c)
{
	return read_leb(c, false);
}

int64_t cursor__sleb(struct cursor *c)
{
	return (int64_t)read_leb(c, true);
}

const char *cursor__string(struct cursor *c)
{
	size_t left = cursor__left(c);
	size_t length = left ? strnlen((const char *)c->bytes + c->at, left) : 0;

	return cursor__take(c, length + 1) ?: "";
}
