/*
 * Bare code is executable code that no FDE covers: start-up files, hand-written assembly, some
 * linkers' PLTs. Its bytes are kept, since they are the only account of its frames.
 */
#pragma once

#include "object/eh_frame.h"

#define BARE_CODE_MAX_RUN (3 * MIB) /* a longer run is not kept */
#define BARE_CODE_MAX (4 * MIB)

struct bare_run {
	uint64_t start; /* an ELF address */
	uint32_t size;
	uint32_t bytes_at;
};

/* Zeroed is empty. */
struct bare_code {
	VEC(struct bare_run) runs; /* by start */
	VEC(uint8_t) bytes;
	uint8_t word;
};

struct vaddr_range {
	uint64_t start, end;
};

/* Code in `described`, which may be empty, has rules from elsewhere. */
void bare_code__load(struct bare_code *code, struct elf_file *elf, const struct eh_frame *eh,
		     struct vaddr_range described);
void bare_code__clear(struct bare_code *code);

/* A cursor over the run that holds `vaddr`, standing at that address; empty if there is none. */
struct cursor bare_code__at(const struct bare_code *code, uint64_t vaddr);
/* How far the function at `vaddr` reaches by its own branches, up to `limit` bytes. */
uint64_t bare_code__extent(const struct bare_code *code, uint64_t vaddr, uint64_t limit);
