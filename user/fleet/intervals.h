/*
 * Cuts one stream of events into recordings that are each complete in themselves. Every event goes
 * to exactly one of them: the first event past an interval's end starts the next. A disk that fails
 * costs the rest of an interval, and is tried again for the next.
 */
#pragma once

#include "event/event.h"
#include "fleet/spool.h"

struct interval_options {
	uint64_t length_ns;
	uint64_t max_bytes; /* of the folder */
	bool are_sent; /* so each is marked as unsent, and kept small enough to be read */
};

struct interval_counts {
	uint64_t finished, failed; /* intervals */
	uint64_t removed, removed_unsent; /* to keep within max_bytes */
	uint64_t unwritten_samples;
	uint64_t bytes; /* in the folder's recordings now */
};

struct intervals;

/*
 * Opens the first interval, at the start of `info`, or reports why not. The arguments must outlive
 * the result. The catalog may be reset between any two events.
 */
int intervals__new(const struct interval_options *options, const struct spool *spool,
		   const struct source_info *info, const struct catalog *catalog,
		   struct intervals **out);
void intervals__free(struct intervals *self);
DEFINE_AUTO(intervals__free, struct intervals)

/* Never fails. */
struct sink *intervals__sink(struct intervals *self);
/* Call many times a second, between events. */
void intervals__tick(struct intervals *self, uint64_t now_ns);
/* Closes the last interval. */
void intervals__finish(struct intervals *self, uint64_t end_ns);
const struct interval_counts *intervals__counts(const struct intervals *self);
/* Of the present interval. Later ones end a whole length apart. */
uint64_t intervals__end_ns(const struct intervals *self);
