/* Collects every file that belongs to one object, for an archive or the cache. */
#pragma once

#include "store/file_set.h"

/* Embed this. */
struct gatherer {
	struct finder *finder;
	/* The file is open and hashed, and may have come before. A negative result stops all. */
	int (*take)(struct gatherer *gatherer, const struct stored_file *file);
};

/*
 * Passes on the binary, its debug file and that file's dwz supplement; for a kernel, its kallsyms
 * too. Returns how many files were found, or the failure of `take`.
 */
int gather(struct gatherer *gatherer, const struct wanted_file *object);
