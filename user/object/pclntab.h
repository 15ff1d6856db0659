/* Finds and reads .gopclntab, of Go 1.18 and later, for those who take tables out of it. */
#pragma once

#include "base/cursor.h"
#include "object/elf_file.h"

#define GO_MAX_FUNCTIONS (2U << 20)
#define GO_MAX_NAME 4096

struct pclntab {
	uint8_t *bytes;
	struct cursor whole; /* from its header on; followed by a NUL */
	uint64_t vaddr, text_vaddr;
	bool is_before_1_20;
	uint8_t quantum; /* the unit of lengths: 1 for x86 */
	uint64_t count; /* of functions */
	uint64_t names_at, units_at, files_at, values_at, functions_at;
};

/* The caller releases it even if there is none, which gives false. */
bool pclntab__load(struct pclntab *section, struct elf_file *elf);
void pclntab__release(struct pclntab *section);
struct cursor pclntab__part(const struct pclntab *section, uint64_t at, uint64_t max_size);

/* The word at an address, as the loader would make it for a base of 0; or 0. */
uint64_t pclntab_read_pointer(struct elf_file *elf, uint64_t vaddr);
/*
 * A table of values is pairs of a change in the value and the length of the code that has it.
 * Returns the value at `into`, or -1, and leaves in `end` how far the pairs that were read reach.
 */
int64_t pclntab_run_values(struct cursor *c, uint64_t into, uint64_t *end);
