/* The executable mappings of a stopped child, as the unwinder wants them. */
#pragma once

#include "base/vec.h"
#include "unwind/unwind.h"

struct tracee_mapping {
	uint64_t start, end, offset;
	struct image *image;
	char *path;
};

/* Zeroed is empty. */
struct tracee_space {
	struct unwind_space space;
	VEC(struct tracee_mapping) mappings; /* the newest last */
};

void tracee_space__refresh(struct tracee_space *space, int pid);
void tracee_space__clear(struct tracee_space *space);
/* How many bytes could be read. */
size_t tracee_read(int pid, uint64_t address, void *bytes, size_t size);
