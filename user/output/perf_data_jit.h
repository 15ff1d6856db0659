/*
 * perf names user code only from files. So JIT functions go into a small ELF file beside the
 * perf.data, which has a symbol for each and no real code.
 */
#pragma once

#include "base/intern.h"

#define JIT_SYMBOL_SIZE 16

/* Zeroed is empty. */
struct jit_symbols {
	struct strings names;
};

/* The function's offset in the file. */
uint64_t jit_symbols__offset(struct jit_symbols *symbols, const char *name);
/* Reports its failures. */
int jit_symbols__write(const struct jit_symbols *symbols, const char *path);
