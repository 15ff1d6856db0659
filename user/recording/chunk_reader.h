/* Finds the intact chunks of a recording, in one pass that never seeks. */
#pragma once

#include "base/cursor.h"

struct chunk {
	uint64_t file_off;
	uint32_t sequence, epoch;
	struct cursor records; /* valid until the next chunk is read */
};

struct chunk_reader;

/* Checks the file header; the arguments are those of reader__new. Failures are reported. */
int chunk_reader__new(int fd, const char *name, const void *head, size_t head_size,
		      struct chunk_reader **out);
void chunk_reader__free(struct chunk_reader *reader);
DEFINE_AUTO(chunk_reader__free, struct chunk_reader)

/* 1 for a chunk, 0 at the end of the file, or a reported error. Damage is warned of and passed. */
int chunk_reader__next(struct chunk_reader *reader, struct chunk *chunk);
/* Counts as damaged a chunk that passed its checksums but makes no sense. */
void chunk_reader__reject(struct chunk_reader *reader, const struct chunk *chunk);
/* Warns if anything follows the chunk that was read last. */
void chunk_reader__expect_end(struct chunk_reader *reader);

uint64_t chunk_reader__damaged(const struct chunk_reader *reader);
/* Bytes consumed so far. */
uint64_t chunk_reader__position(const struct chunk_reader *reader);
