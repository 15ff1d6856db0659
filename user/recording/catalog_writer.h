/*
 * Writes the entries of a catalog that samples need, each once. The file has ids of its own, dense
 * in order of first use, so that most references are just "the next new entry".
 */
#pragma once

#include "event/catalog.h"
#include "recording/record.h"

struct catalog_writer;

/* Serves one generation of the catalog: make another after a reset. */
struct catalog_writer *catalog_writer__new(const struct catalog *catalog);
void catalog_writer__free(struct catalog_writer *writer);

/*
 * Defines a stack's new frames, stopping early with false once about `limit` bytes are pending:
 * emit them and call again. A deep stack with long names may fill several chunks.
 */
bool catalog_writer__define_frames(struct catalog_writer *writer, uint32_t stack, size_t limit);
/* Defines the stack, whose frames are defined, and gives the reference for this chunk's sample. */
uint64_t catalog_writer__stack_ref(struct catalog_writer *writer, uint32_t stack);

size_t catalog_writer__pending(const struct catalog_writer *writer);
/* Appends the pending entries, without touching the catalog. */
void catalog_writer__emit(struct catalog_writer *writer, struct chunk_body *out);
