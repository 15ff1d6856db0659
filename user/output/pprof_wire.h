/* Writes protocol buffers. */
#pragma once

#include "base/bytes.h"

/* Zero, the default, is left out. */
void proto__number(struct bytes *proto, uint32_t field, uint64_t value);
void proto__bytes(struct bytes *proto, uint32_t field, const void *bytes, size_t size);
/* Appends `part` as a field, and empties it for the next use. */
void proto__nest(struct bytes *proto, uint32_t field, struct bytes *part);
