/* The inside of an image, for those who derive unwind rules from it. Its tables work in ELF
 * addresses. */
#pragma once

#include "object/bare_code.h"
#include "object/fiber_entries.h"
#include "object/go_table.h"
#include "object/symtab.h"

struct image {
	VEC(Elf64_Phdr) code_segments;
	uint64_t entry_vaddr;
	uint8_t *build_id;
	size_t build_id_size;
	struct symtab symtab;
	struct eh_frame eh_frame;
	struct go_table go_table;
	struct bare_code bare_code;
	struct fiber_entries fiber_entries;
	uint32_t landmark_bits;
	struct {
		uint8_t *bytes;
		size_t size;
	} landmark_values[LANDMARK_COUNT];
};

/* False if no executable segment holds the offset. */
bool image__vaddr(const struct image *image, uint64_t file_off, uint64_t *vaddr);
