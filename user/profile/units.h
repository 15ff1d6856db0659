/* What an event's periods measure, and time as people read it. */
#pragma once

#include "base/util.h"

/* Samples, and how much of their counter they stand for. */
struct amount {
	uint64_t samples, period;
};

static inline void amount__add(struct amount *sum, struct amount more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

/* Samples weigh by their periods, as in perf, unless the source gives none. */
static inline uint64_t amount__weight(struct amount amount)
{
	return amount.period ?: amount.samples;
}

/* What an event's weights are shown as: `count` of this unit for each `weight`. */
struct unit {
	const char *name; /* singular: `sample`, `fault`, `nanosecond` */
	uint64_t count, weight;
	uint64_t converted; /* by unit__convert_next */
};

/* `all` is the event's total. A clock is shown in samples of its mean period. */
struct unit unit__of(const char *counter, struct amount all);
uint64_t unit__convert(const struct unit *unit, uint64_t weight);
/* What rounding takes from one weight goes to the next, so that their sum stays right. */
uint64_t unit__convert_next(struct unit *unit, uint64_t weight);

/* Whether the periods count occurrences, and not time. */
bool counter_is_count(const char *name);
/* Whether the periods of the event with this name are nanoseconds on a CPU. */
bool counter_is_cpu_time(const char *name);

/* "840 us", "12.5 ms", "3.21 s", "12.0 min". */
struct duration_text {
	char text[32];
};
struct duration_text duration_text(double ns);
