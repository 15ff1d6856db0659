/* The instructions through which a function of a 64-bit file returns to its caller. */
#pragma once

#include "object/eh_frame.h"

/*
 * Visits the file offset of each, in the function and in those of the same file that it jumps to.
 * Only code that an FDE covers is read, so each is the true start of an instruction.
 */
void exits__list(struct elf_file *elf, const struct eh_frame *eh, uint64_t vaddr,
		 void (*visit)(void *context, uint64_t file_off), void *context);
