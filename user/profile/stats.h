/* Counts what a stream of events holds, and what it lost. */
#pragma once

#include "base/vec.h"
#include "event/event.h"
#include "event/stack_fold.h"

struct stats_counts {
	uint64_t samples, idle_samples;
	uint64_t losses[LOSS_COUNT];
	uint64_t stack_ends[STACK_END_COUNT]; /* samples, by how their user stack ended */
	uint64_t frames[MISS_COUNT]; /* frames of all samples; [MISS_NONE] are the named ones */
	uint64_t period; /* of all samples */
	uint64_t queued_ns, running_ns; /* of the sampled threads */
};

/* The fields after `lost` are private. */
struct stats {
	struct sink sink; /* never fails */
	struct stats_counts counts; /* up to date after every event */
	struct stats_counts waits; /* blocked time, which is not in `counts` */
	uint64_t lost[SOURCE_MAX_COUNTERS]; /* samples, as far as their counter is known */
	enum counter_role roles[SOURCE_MAX_COUNTERS];
	const struct catalog *catalog;
	struct stack_fold summaries;
};

/* `catalog` may be reset between any two events. With NULL, frames are not counted, which is
 * faster. */
void stats__init(struct stats *stats, const struct source_info *info,
		 const struct catalog *catalog);
/* Frees the contents; the counts stay readable. */
void stats__release(struct stats *stats);

/* Samples that were taken and did not fit in the ring, or found it locked; and lost waits. */
uint64_t stats_counts__lost_samples(const struct stats_counts *counts);
uint64_t stats_counts__lost_events(const struct stats_counts *counts);
uint64_t stats_counts__truncated(const struct stats_counts *counts);
uint64_t stats_counts__unnamed(const struct stats_counts *counts);
/* Whether the threads waited for a CPU long enough to be told of it. */
bool stats_counts__was_crowded(const struct stats_counts *counts);
/* Of the samples that have user frames, 0 to 100; negative if there are none. */
double stats_counts__whole_percent(const struct stats_counts *counts);
