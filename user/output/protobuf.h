/* The wire format of protocol buffers. */
#pragma once

#include "base/bytes.h"
#include "base/cursor.h"

/* Zero, the default, is left out. */
void proto__number(struct bytes *proto, uint32_t field, uint64_t value);
/* Zero too, as the members of a `oneof` need. */
void proto__present_number(struct bytes *proto, uint32_t field, uint64_t value);
void proto__fixed64(struct bytes *proto, uint32_t field, uint64_t value);
void proto__bytes(struct bytes *proto, uint32_t field, const void *bytes, size_t size);
/* A string must be UTF-8, and tools print it as it is. So this makes it safe to show. */
void proto__text(struct bytes *proto, uint32_t field, const char *text);
/* Appends `part` as a field, and empties it for the next use. */
void proto__nest(struct bytes *proto, uint32_t field, struct bytes *part);
/* The same, but frees `part`, and leaves an empty one out. */
void proto__close(struct bytes *proto, uint32_t field, struct bytes *part);

struct proto_field {
	uint64_t number; /* of a varint */
	struct cursor bytes; /* of a string or a message; those that are there, if it is cut */
};

/* The last field with this number before the message's end or its first damage; else zeros. */
struct proto_field proto__find(struct cursor message, uint32_t field);
