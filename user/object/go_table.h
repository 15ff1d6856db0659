/*
 * Go's own table of functions, .gopclntab, which the runtime needs and so no stripping removes. It
 * has each function's name, and the depth of its frame at every instruction.
 */
#pragma once

#include "object/pclntab.h"

#define GO_MAX_DEPTHS_SIZE (64 * KIB) /* of one function's table of depths */
#define GO_MAX_SWITCH_SIZE (4 * KIB) /* of a function that changes stacks, if its code is kept */

enum go_function_flag {
	GO_TOP_FRAME = 1,
	GO_WRITES_SP = 2, /* in a way that the table of depths does not follow */
};

struct go_function {
	uint32_t start, size; /* from `text_vaddr` */
	uint32_t name_at, depths_at; /* in `bytes` */
	uint32_t code_at; /* likewise, or 0 */
	uint8_t flags; /* enum go_function_flag */
};

/* Zeroed is empty. */
struct go_table {
	uint64_t text_vaddr;
	VEC(struct go_function) functions; /* by start */
	VEC(uint8_t) bytes;
	uint8_t word;
	uint8_t quantum; /* the unit of lengths: 1 for x86 */
};

/* Reads the tables of Go 1.18 and later. Any other leaves `table` empty. */
void go_table__load(struct go_table *table, struct elf_file *elf);
void go_table__clear(struct go_table *table);

/* The function that holds `vaddr`, or NULL. */
const struct go_function *go_table__find(const struct go_table *table, uint64_t vaddr);
/* How many bytes the function has put under its return address, `into` bytes from its start. */
int64_t go_table__depth(const struct go_table *table, const struct go_function *function,
			uint32_t into, uint32_t *cost);

static inline const char *go_table__name(const struct go_table *table,
					 const struct go_function *function)
{
	return (const char *)table->bytes.items + function->name_at;
}
