/* Derives an unwind rule for bare code by following its instructions to a return. */
#pragma once

#include "object/bare_code.h"
#include "object/cfi.h"

/*
 * `vaddr` is the next instruction to run, and `after_call` says that it is a return address.
 * False if no path from there could be followed.
 */
bool infer_row(const struct bare_code *code, const struct eh_frame *eh, uint64_t vaddr,
	       bool after_call, struct cfi_row *row);

/*
 * For code from which no return can be reached, such as an endless loop or the way to a jump
 * table: follows it from the function's first instruction to `vaddr` instead.
 */
bool infer_row_from_entry(const struct bare_code *code, const struct eh_frame *eh,
			  uint64_t entry_vaddr, uint64_t vaddr, struct cfi_row *row);
