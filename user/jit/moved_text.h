/* A file's code that was moved onto anonymous memory at the same address, as for huge pages. */
#pragma once

#include "base/vec.h"
#include "model/space.h"

struct text_copy {
	uint64_t start, end;
	uint64_t file_off; /* that `start` would have */
	uint64_t kept_start, kept_end; /* a part of the file that is still mapped */
	bool is_equal;
};

/* Zeroed is empty; free with vec_free. */
struct text_copies {
	struct text_copy *items;
	size_t count, capacity;
};

/* The file's mapping next to an anonymous one, if that lies where more of its code was. */
const struct mapping *text_copy__suspect(struct text_copy *copy, const struct space *space,
					 const struct mapping *anonymous);
/* Sets `is_equal` by comparing every byte. `proc_fd` is /proc/PID. May block. */
void text_copy__compare(struct text_copy *copy, int proc_fd);
/* The same range and file offset, if they have been compared; else NULL. */
const struct text_copy *text_copies__find(const struct text_copies *copies,
					  const struct text_copy *wanted);
