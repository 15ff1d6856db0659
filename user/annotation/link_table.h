/*
 * What an ELF file tells a linker, as far as it names what instructions refer to: its symbols, of
 * data too, and the holes that are filled when it is loaded.
 */
#pragma once

#include "object/elf_file.h"

struct link_symbol {
	uint64_t vaddr, size;
	const char *name;
	bool is_global;
};

/* In a module, a part of an instruction. In a linked file, a slot of the global offset table. */
struct link_hole {
	uint64_t vaddr;
	const char *name; /* of a symbol in another file; else NULL */
	uint64_t value; /* what is added to that symbol, or else the address itself */
	bool is_relative; /* the hole gets the distance to that from itself */
};

/* Zeroed is empty. */
struct link_table {
	VEC(struct link_symbol) symbols; /* by address, as are the holes */
	VEC(struct link_hole) holes;
	VEC(char *) strings;
};

/* A module must have been placed: see debuginfo/relocatable.h. What is damaged is left out. */
void link_table__load(struct link_table *table, struct elf_file *elf);
void link_table__clear(struct link_table *table);

/* The symbol that holds the address, or starts at it; or NULL. */
const struct link_symbol *link_table__symbol(const struct link_table *table, uint64_t vaddr);
/* The last hole that starts in the range, or NULL. */
const struct link_hole *link_table__hole(const struct link_table *table, uint64_t vaddr,
					 uint64_t size);
