#pragma once

#include "base/bytes.h"

/* Writes the bytes as one gzip member. Write errors are left in the stream. */
void gzip_write(FILE *out, const uint8_t *bytes, size_t size);
/* The same into memory, which the caller frees. */
struct bytes gzip_bytes(const uint8_t *bytes, size_t size);
