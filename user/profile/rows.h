/* A profile as a sorted table, with a row for each combination of its keys. */
#pragma once

#include "profile/names.h"
#include "profile/profile.h"

struct row {
	struct labels labels;
	const char *dso, *sym; /* `sym` is never an inlined function */
	uint64_t samples; /* taken in it */
	uint64_t total; /* taken in it or in what it called, each counted once; with `children` */
	uint64_t period, total_period; /* of those two */
	const char *srcline, *file; /* `file.c:12`, and that file's path */
	uint32_t line;
};

struct rows {
	struct row *items; /* by counter, then the heaviest first, then by the keys */
	size_t count, capacity;
	struct keys keys;
	bool children;
	uint64_t samples[SOURCE_MAX_COUNTERS], periods[SOURCE_MAX_COUNTERS];
	bool uneven[SOURCE_MAX_COUNTERS]; /* see profile__is_uneven */
};

/* Fills `rows`, whose `keys` and `children` are set. Its strings belong to the other arguments. */
void rows__build(struct rows *rows, const struct profile *profile, const struct catalog *catalog,
		 struct names *names);
/* Drops the rows with a smaller share of their counter: by their total, with `children`. */
void rows__limit(struct rows *rows, double min_percent);
void rows__release(struct rows *rows);

static inline struct amount row__self(const struct row *row)
{
	return (struct amount){ row->samples, row->period };
}

static inline struct amount row__total(const struct row *row)
{
	return (struct amount){ row->total, row->total_period };
}

static inline struct amount rows__amount(const struct rows *rows, uint32_t counter)
{
	return (struct amount){ rows->samples[counter], rows->periods[counter] };
}

/* Which of the two applies is told by key__is_number. */
const char *row__text(const struct row *row, enum key key);
int64_t row__number(const struct row *row, enum key key);
