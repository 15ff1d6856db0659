/* A profile as a sorted table, with a row for each combination of its keys. */
#pragma once

#include "profile/sums.h"

/* A text is "" unless its key was asked for. */
struct row {
	struct labels labels;
	const char *comm, *cgroup, *dso, *sym;
	const char *srcline, *file; /* `file.c:12`, and that file's path */
	uint32_t line;
	const char *namespace, *pod, *container;
	struct sum sum; /* with a total only if `children` is set */
};

/* Set the fields before `items`, and zero the rest. */
struct rows {
	struct keys keys;
	bool children;
	bool inlined; /* an inlined call is a function; else it is part of the one that holds it */
	struct row *items; /* by counter, then the heaviest first, then by the keys */
	size_t count, capacity;
	const struct counter_total *totals; /* by counter */
};

/* The profile keeps the texts. Its labels are all keys of the rows. */
void rows__build(struct rows *rows, struct profile *profile);
/* Drops the rows with a smaller share of their counter: by their total, with `children`. */
void rows__limit(struct rows *rows, double min_percent);
void rows__release(struct rows *rows);

/* Which of the two applies is told by key__is_number. */
const char *row__text(const struct row *row, enum key key);
int64_t row__number(const struct row *row, enum key key);
