/*
 * Waits by the code that waited and by their kind, and who ended them. Hits get such rows too: like
 * waits, they nearly all have the same innermost frame, which therefore tells nothing.
 */
#pragma once

#include "profile/profile.h"

#define WAKER_CODE_DEPTH 8

struct wait_row {
	const struct counter_total *all;
	const char *comm, *kind;
	/* The innermost first, without the C library's; NULL past the end. */
	const char *code[WAKER_CODE_DEPTH];
	struct amount amount;
	uint64_t longest_ns;
	bool is_idle; /* its waits lasted from the first sample of any event to the last */
};

/* By counter, and then the heaviest first. */
struct wait_rows {
	struct wait_row *items;
	size_t count, capacity;
};

struct wait_table;

/* Whether the table has rows for this counter. */
bool wait_table__explains(const struct counter *counter);

struct wait_table *wait_table__new(const struct source_info *info, const struct catalog *catalog);
void wait_table__free(struct wait_table *table);
DEFINE_AUTO(wait_table__free, struct wait_table)

/* Takes the samples that pass the filter. */
void wait_table__add(struct wait_table *table, const struct event *event);
/* Takes all samples, since a waker need not pass it. */
struct sink *wait_table__waker_sink(struct wait_table *table);

/* After the last sample, call one of these. The result lives as long as the table. */
const struct wait_rows *wait_table__waits(struct wait_table *table, double min_percent);
/* The wakers of the waits that have this function, as it is shown, in their stack. */
const struct wait_rows *wait_table__wakers(struct wait_table *table, const char *function,
					   double min_percent);
