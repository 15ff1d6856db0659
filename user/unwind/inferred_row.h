/* Derives an unwind rule for code without an FDE by following its instructions to a return. */
#pragma once

#include "base/cursor.h"
#include "object/cfi.h"

/* Embed this. */
struct code_source {
	/* A cursor that stands at the address; empty if that code has an FDE or is not at hand. */
	struct cursor (*at)(struct code_source *source, uint64_t vaddr);
	/* For such code: whether a jump to it is a tail call. */
	bool (*is_function_entry)(struct code_source *source, uint64_t vaddr);
	uint8_t word;
	bool only_returns; /* no path may end in a tail call */
};

/*
 * `vaddr` is the next instruction to run, and `after_call` says that it is a return address.
 * False if no path from there could be followed.
 */
bool infer_row(struct code_source *code, uint64_t vaddr, bool after_call, struct cfi_row *row);

/*
 * For code from which no return can be reached, such as an endless loop or the way to a jump
 * table: follows it from the function's first instruction to `vaddr` instead.
 */
bool infer_row_from_entry(struct code_source *code, uint64_t entry_vaddr, uint64_t vaddr,
			  struct cfi_row *row);
