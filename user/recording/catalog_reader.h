/*
 * Reads a recording's tables into a catalog. Every table record states its first id, so a lost
 * chunk leaves a hole and shifts nothing; whatever refers into a hole is marked as damaged.
 */
#pragma once

#include "event/catalog.h"
#include "recording/record.h"

struct read_stack {
	uint32_t id; /* in the catalog */
	uint16_t depth;
	bool damaged; /* its outer part is lost, and one unnamed frame stands for it */
};

/* What a file has cost so far. */
struct catalog_cost {
	uint64_t bytes, stacks;
};

struct catalog_reader;

struct catalog_reader *catalog_reader__new(struct catalog *catalog);
void catalog_reader__free(struct catalog_reader *reader);
DEFINE_AUTO(catalog_reader__free, struct catalog_reader)

/* True if the ids start afresh. */
bool catalog_reader__start_chunk(struct catalog_reader *reader, uint32_t epoch);
/* For RECORD_STRINGS to RECORD_STACKS. False if the record is malformed. */
bool catalog_reader__read(struct catalog_reader *reader, struct record *record);
/* Resolves a sample's reference. */
struct read_stack catalog_reader__stack(struct catalog_reader *reader, uint64_t ref);
/* Bytes in use, the catalog's included. */
struct catalog_cost catalog_reader__cost(const struct catalog_reader *reader);
