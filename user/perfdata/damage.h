/* Counts the places where a file cannot be read, and warns of the first few. */
#pragma once

#include "base/util.h"

struct damage {
	const char *name; /* of the file */
	uint64_t count;
};

/* Prints `NAME: at byte OFFSET, WHAT`. */
PRINTF_LIKE(3, 4)
void damage__report(struct damage *damage, uint64_t file_off, const char *format, ...);
/* Says how many places went unmentioned. */
void damage__summarize(const struct damage *damage);
