/*
 * A kernel module is not linked: its sections all start at 0, and its DWARF is full of holes. This
 * links it, just enough, at made-up addresses. Only x86-64 is known.
 */
#pragma once

#include "base/intern.h"
#include "object/elf_file.h"

/* Gives each section an address, in `elf->sections`. Does nothing to a linked file. */
void relocatable__place(struct elf_file *elf);
/* After that, fills the holes in a section's plain contents. True for a linked file. */
bool relocatable__apply(struct elf_file *elf, const Elf64_Shdr *section, uint8_t *bytes,
			uint64_t size);

/* The functions of a placed module or a linked 64-bit file, by name. Zeroed is empty. */
struct anchors {
	struct strings names;
	VEC(struct anchor) sources;
};

struct anchor {
	uint64_t vaddr, size;
};

void anchors__load(struct anchors *anchors, struct elf_file *elf);
void anchors__clear(struct anchors *anchors);
/* False unless exactly one address has this name. */
bool anchors__find(struct anchors *anchors, const char *name, struct anchor *anchor);
