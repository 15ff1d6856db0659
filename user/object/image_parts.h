/* The inside of an image, for this folder alone. Its tables work in ELF addresses. */
#pragma once

#include "object/bare_code.h"
#include "object/frame_rule.h"
#include "object/go_table.h"
#include "object/symtab.h"

struct cached_rule {
	uint64_t key; /* 0 if empty */
	struct frame_rule rule;
};

struct image {
	VEC(Elf64_Phdr) code_segments;
	uint64_t entry_vaddr;
	uint8_t *build_id;
	size_t build_id_size;
	struct symtab symtab;
	struct eh_frame eh_frame;
	struct go_table go_table;
	struct bare_code bare_code;

	struct cached_rule *rules; /* direct-mapped */
	size_t rule_capacity, rule_misses;
};

/* False if no executable segment holds the offset. */
bool image__vaddr(const struct image *image, uint64_t file_off, uint64_t *vaddr);
