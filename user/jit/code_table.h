/*
 * Which code lay at which addresses, and when. A runtime reuses addresses, so a range is added with
 * what is known of its time, and a question about an instant has an answer only if that suffices.
 */
#pragma once

#include "base/intern.h"
#include "base/u64map.h"
#include "object/jit_frame.h"

#define CODE_MAX_SIZE (64 * MIB) /* of one range */
#define CODE_MAX_NAME 4096 /* a longer name is cut */
#define CODE_TABLE_MAX_MEMORY (128 * MIB)

struct jvm_blob;

struct jit_code {
	const char *name;
	uint64_t start;
	struct jit_frame frame;
	const struct jvm_blob *blob; /* NULL unless it is a JVM's */
	uint32_t jvm_version;
};

/* It happened after the first instant, and no later than the second. */
struct moment {
	uint64_t after_ns, by_ns;
};

struct code_range {
	uint64_t start;
	uint32_t size;
	uint32_t name; /* 1 + its id, or 0 */
	struct moment placed;
};

struct code_link {
	uint32_t range;
	uint32_t older; /* 1 + its index, or 0 */
};

/* Zeroed is empty. */
struct code_table {
	VEC(struct code_range) ranges; /* in order of arrival */
	VEC(struct code_link) links;
	struct u64map newest; /* for each block of addresses, 1 + the index of a link */
	struct strings names;
	bool is_full; /* a range was turned away, so no name can be trusted */
};

/* The range replaces what it overlaps. With an empty name, it holds code that is not known. */
void code_table__add(struct code_table *table, uint64_t start, uint64_t size, const char *name,
		     size_t name_length, struct moment placed);
void code_table__clear(struct code_table *table);
size_t code_table__memory(const struct code_table *table);

/* False if no name, or more than one, may have held then. The name lives until the next clear. */
bool code_table__find(const struct code_table *table, uint64_t address, uint64_t time_ns,
		      struct jit_code *code);
