/* Compresses chunks, frames them and writes them out. */
#pragma once

#include "recording/record.h"

struct chunk_writer;

/* `fd` stays the caller's. Nothing is written before the first chunk. */
struct chunk_writer *chunk_writer__new(int fd, const char *name);
void chunk_writer__free(struct chunk_writer *writer);
DEFINE_AUTO(chunk_writer__free, struct chunk_writer)

/* Empties `body`. The first failure is reported, and every later call repeats it silently. */
int chunk_writer__write(struct chunk_writer *writer, uint32_t epoch, struct chunk_body *body);
uint64_t chunk_writer__size(const struct chunk_writer *writer);
