/*
 * One unit's line table, of DWARF 2 to 5.
 *
 * libdw can read these too, but it sorts the rows of all sequences into one list. The rows of a
 * function that the linker discarded, which start again from address 0, then lie among those of
 * real code and give it their lines. Here each sequence stays apart.
 */
#pragma once

#include "debuginfo/sections.h"
#include "debuginfo/spans.h"

struct line_table;

/*
 * Keeps the sequences that start in `code`, up to any damage. `sections` and `comp_dir`, which may
 * be NULL, must outlive the table.
 */
struct line_table *line_table__read(const struct sections *sections, uint64_t offset,
				    const char *comp_dir, const struct spans *code);
void line_table__free(struct line_table *table);

bool line_table__find(const struct line_table *table, uint64_t vaddr, uint32_t *file,
		      uint32_t *line);
/* A path that lives as long as the table; "" if there is no such file. */
const char *line_table__file(struct line_table *table, uint64_t file);
