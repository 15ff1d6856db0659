#include "event/counter.h"

#include <fnmatch.h>

#define TICKS WEIGH_TICKS, "sample", "Samples", "samples"
#define SPANS WEIGH_SPANS, "nanosecond"
#define COUNTS(unit) WEIGH_COUNTS, unit, "Samples", "samples"

/* The first whose pattern fits. perf adds modifiers, as in `cpu-clock:ppp`. */
static const struct counter known[] = {
	{ "cpu-clock:[uk]", TICKS },
	{ "*cpu-clock*", TICKS, NULL, COUNTER_RUNNING },
	{ "*task-clock*", TICKS, NULL, COUNTER_RUNNING },
	{ OFF_CPU_COUNTER, SPANS, "Blocked", "blocked", "blocked_ns", COUNTER_BLOCKED },
	{ RUN_QUEUE_COUNTER, SPANS, "Queued", "queued", "queued_ns", COUNTER_QUEUED },
	{ WALL_COUNTER, SPANS, "Wall", "of wall time", "wall_ns", COUNTER_WALL },
	{ WAKER_COUNTER, SPANS, "Ended", "of waits ended", "ended_ns", COUNTER_WAKER },
	{ ALLOC_COUNTER, WEIGH_BYTES, "byte", "Bytes", "allocated", "bytes" },
	{ LIVE_COUNTER, WEIGH_BYTES, "byte", "Bytes", "not freed", "bytes" },
	{ "*:*[!ukhIGHpPSDWebR]*", WEIGH_COUNTS, "hit", "Hits", "hits", "period" },
	{ "*faults*", COUNTS("fault") },
	{ "*cycles*", COUNTS("cycle") },
	{ "*migrations*", COUNTS("migration") },
	{ "*", COUNTS("event") },
};

struct counter counter__named(const char *name)
{
	const struct counter *kind = known;

	while (fnmatch(kind->name, name, 0))
		kind++;
	struct counter counter = *kind;

	counter.name = name;
	return counter;
}
