/* A profile as a sorted table, with a row for each combination of its keys. */
#pragma once

#include "profile/names.h"
#include "profile/profile.h"

struct row {
	struct labels labels;
	const char *dso, *sym;
	uint64_t samples; /* taken in it */
	uint64_t total; /* taken in it or in what it called, each counted once; with `children` */
};

struct rows {
	struct row *items; /* by counter, then the largest first, then by the keys */
	size_t count, capacity;
	struct keys keys;
	bool children;
	uint64_t samples[SOURCE_MAX_COUNTERS];
};

/* Fills `rows`, whose `keys` and `children` are set. Its strings belong to the other arguments. */
void rows__build(struct rows *rows, const struct profile *profile, const struct catalog *catalog,
		 struct names *names);
void rows__release(struct rows *rows);

/* Which of the two applies is told by key__is_number. */
const char *row__text(const struct row *row, enum key key);
int64_t row__number(const struct row *row, enum key key);
