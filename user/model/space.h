/* An address space: executable mappings that never overlap. */
#pragma once

#include "event/event.h"

/* What a mapping points into. Shared by the pieces of a split mapping and by forked copies. */
struct mapped_file {
	size_t references;
	struct binary *binary; /* may be NULL */
	uint64_t path_hash;
	bool is_memory; /* see path_is_memory */
	char path[];
};

struct mapping {
	uint64_t start, end;
	uint64_t offset;
	struct mapped_file *file;
};

static inline uint64_t mapping__file_offset(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

/* Whether memory with this path is in no file on disk. Unless it holds ELF, its code is a JIT's. */
bool path_is_memory(const char *path);
/* Loads it if need be. NULL if there is no file, or it cannot be read. */
struct image *mapping__image(const struct mapping *mapping);

/* Zeroed is empty. */
struct space {
	void *tree;
	size_t count;
	uint64_t history; /* a digest of its changes */
	const struct mapping *recent[8]; /* what space__find gave lately, by address */
};

/* Trims or removes whatever the range overlaps. An empty range changes nothing. */
void space__map(struct space *space, const struct mmap_event *mmap);
void space__unmap(struct space *space, uint64_t start, uint64_t end);
void space__copy(struct space *to, const struct space *from);
void space__clear(struct space *space);

/* Results are valid until the space changes. Only one thread at a time may call the first. */
const struct mapping *space__find(const struct space *space, uint64_t address);
/* Any one mapping that overlaps the range. */
const struct mapping *space__overlap(const struct space *space, uint64_t start, uint64_t end);
/* In order of address. */
void space__for_each(const struct space *space,
		     void (*visit)(const struct mapping *mapping, void *context), void *context);
