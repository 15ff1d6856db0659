/*
 * From a frame's file offset to the ELF address that symbols and DWARF use. The binary's program
 * headers say how. A debug file keeps their addresses but not their offsets, so where only that is
 * left, the recording's own mappings of the file must supply them.
 */
#pragma once

#include "base/intern.h"
#include "event/event.h"
#include "object/elf_file.h"

/* Which parts of which paths were mapped. Zeroed is empty. */
struct mapped_parts {
	struct strings paths;
	VEC(struct parts_of_path) by_path;
};

void mapped_parts__add(struct mapped_parts *parts, const struct mmap_event *mapping);
void mapped_parts__clear(struct mapped_parts *parts);

/* Executable segments. Zeroed is empty; free with vec_free. */
struct layout {
	Elf64_Phdr *items;
	size_t count, capacity;
};

void layout__from_binary(struct layout *layout, const struct elf_file *elf);
/* Adds nothing unless the mappings allow exactly one answer. */
void layout__from_mappings(struct layout *layout, const struct elf_file *debug,
			   struct mapped_parts *parts, const char *path);
bool layout__vaddr(const struct layout *layout, uint64_t file_off, uint64_t *vaddr);
/* 0 if no segment has the address. */
uint64_t layout__file_off(const struct layout *layout, uint64_t vaddr);
