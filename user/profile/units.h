/* Amounts of a counter, and the units that they are shown in. */
#pragma once

#include "event/event.h"

/* Samples, and how much of their counter they stand for. */
struct amount {
	uint64_t samples;
	uint64_t period; /* their weight */
	double variance; /* of that weight, from one run to the next */
	uint64_t count; /* of waits or allocations */
};

/* A sample weighs its period, as in perf, or 1 if the source gives none. */
struct amount amount__of_sample(const struct sample_event *sample);

static inline void amount__add(struct amount *sum, struct amount more)
{
	sum->samples += more.samples;
	sum->period += more.period;
	sum->variance += more.variance;
	sum->count += more.count;
}

static inline double amount__percent(struct amount part, struct amount whole)
{
	return whole.period ? 100 * (double)part.period / (double)whole.period : 0;
}

/* For qsort, the largest first. */
static inline int amount__compare(struct amount a, struct amount b)
{
	return compare_u64(b.period, a.period) ?: compare_u64(b.samples, a.samples);
}

/* All the samples of one counter. */
struct counter_total {
	struct counter counter;
	struct amount amount;
	bool has_periods;
	bool uneven; /* they differ in period, so that their number is not their weight */
	uint64_t latest_period;
};

/* What a counter's weights are shown as: `count` of this unit for each `weight`. */
struct unit {
	const char *name; /* singular: `sample`, `fault`, `nanosecond` */
	uint64_t count, weight;
	uint64_t converted; /* by unit__convert_next */
};

/* A clock is shown in samples of its mean period. */
struct unit unit__of(const struct counter_total *total);
uint64_t unit__convert(const struct unit *unit, uint64_t weight);
/* What rounding takes from one weight goes to the next, so that their sum stays right. */
uint64_t unit__convert_next(struct unit *unit, uint64_t weight);

/* "840 us", "12.5 ms", "3.21 s", "12.0 min". */
struct duration_text {
	char text[32];
};
struct duration_text duration_text(double ns);
