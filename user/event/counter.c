#include "event/counter.h"

#include <string.h>

/* The first whose name is a part of the counter's: perf adds modifiers, as in `cpu-clock:ppp`. */
static const struct counter known[] = {
	{ "cpu-clock", WEIGH_TICKS, "sample", "Samples", "samples" },
	{ "task-clock", WEIGH_TICKS, "sample", "Samples", "samples" },
	{ OFF_CPU_COUNTER, WEIGH_SPANS, "nanosecond", "Blocked", "blocked", "blocked_ns" },
	{ "faults", WEIGH_COUNTS, "fault", "Samples", "samples" },
	{ "cycles", WEIGH_COUNTS, "cycle", "Samples", "samples" },
	{ "migrations", WEIGH_COUNTS, "migration", "Samples", "samples" },
	{ "", WEIGH_COUNTS, "event", "Samples", "samples" },
};

struct counter counter__named(const char *name)
{
	const struct counter *kind = known;

	while (!strstr(name, kind->name))
		kind++;
	struct counter counter = *kind;

	counter.name = name;
	return counter;
}
