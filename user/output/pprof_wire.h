/* Writes protocol buffers. */
#pragma once

#include "base/vec.h"

/* Zeroed is empty; free with vec_free. */
struct proto {
	uint8_t *items;
	size_t count, capacity;
};

/* A bare number, as in a packed field. */
void proto__varint(struct proto *proto, uint64_t value);
/* Zero, the default, is left out. */
void proto__number(struct proto *proto, uint32_t field, uint64_t value);
void proto__bytes(struct proto *proto, uint32_t field, const void *bytes, size_t size);
/* Appends `part` as a field, and empties it for the next use. */
void proto__nest(struct proto *proto, uint32_t field, struct proto *part);
