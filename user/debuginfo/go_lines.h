/* Lines and inlined calls from the tables that Go's runtime keeps, for programs without DWARF. */
#pragma once

#include "debuginfo/units.h"

struct go_lines;

/* Takes what it keeps from `*budget`. NULL unless the file has such tables, and they fit. */
struct go_lines *go_lines__new(struct elf_file *binary, uint64_t *budget);
void go_lines__free(struct go_lines *lines);
DEFINE_AUTO(go_lines__free, struct go_lines)

/* As units__find. Functions have a start line from Go 1.20 on. */
bool go_lines__find(const struct go_lines *lines, uint64_t vaddr, struct source_frames *sources);
