/*
 * Where an object's calls and tail calls lead. DWARF says which functions list all their tail calls
 * and which calls are direct; the instructions say where to. Both are needed: gcc may give the
 * original of a cloned function as a call's target, and clang claims to list all calls where it
 * has left out those to builtins.
 */
#pragma once

#include "debuginfo/units.h"

#define JUMPS_MAX_FUNCTION_SIZE (256 * KIB)

struct jump {
	uint64_t vaddr; /* of its last byte */
	uint64_t target_vaddr; /* 0 if only the name is known */
	const char *target_name; /* without an address: an external symbol */
	bool has_twin; /* another jump of the function has the same target */
};

struct jump_list {
	struct jump *items;
	size_t count, capacity;
};

struct jumps;

/*
 * Copies the code of `binary`, and takes that from `*budget`. `units` must outlive the result. NULL
 * unless it is x86 code that fits.
 */
struct jumps *jumps__new(struct units *units, struct elf_file *binary, uint64_t *budget);
void jumps__free(struct jumps *jumps);
DEFINE_AUTO(jumps__free, struct jumps)

/* The call whose last byte is at `vaddr`. False unless it is known to have one target. */
bool jumps__call(struct jumps *jumps, uint64_t vaddr, struct jump *call);
/*
 * The tail calls of the function that starts at `vaddr`, one for each target. They live as long as
 * `jumps`. NULL if it may have others, or one through a pointer.
 */
const struct jump_list *jumps__tail_calls(struct jumps *jumps, uint64_t vaddr);
