/*
 * Where fibers begin. The function that prepares a fiber's stack puts an address there for the
 * fiber to return to. That code often has no symbol, but the preparer has one, and loads its
 * address.
 */
#pragma once

#include "object/symtab.h"

#define MAX_FIBER_ENTRIES 8

/* Zeroed is empty. */
struct fiber_entries {
	uint64_t vaddrs[MAX_FIBER_ENTRIES];
	size_t count;
};

void fiber_entries__load(struct fiber_entries *entries, struct elf_file *elf,
			 const struct symtab *symtab);
bool fiber_entries__has(const struct fiber_entries *entries, uint64_t vaddr);
