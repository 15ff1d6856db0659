#pragma once

#include "base/util.h"

/* Writes the bytes as one gzip member. Write errors are left in the stream. */
void gzip_write(FILE *out, const uint8_t *bytes, size_t size);
