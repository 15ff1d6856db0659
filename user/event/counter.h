/* What is sampled, as a value that tells a view how to weigh and show it. */
#pragma once

#include "base/util.h"

#define OFF_CPU_COUNTER "off-cpu"
#define RUN_QUEUE_COUNTER "run-queue"
#define WALL_COUNTER "wall"
#define WAKER_COUNTER "waker"
#define ALLOC_COUNTER "alloc"
#define LIVE_COUNTER "live"
/* The innermost frames of time in a run queue. */
#define RUNNABLE_FRAME "[runnable]"
#define THROTTLED_FRAME "[throttled]"

/* What a sample's period means. */
enum weighing {
	WEIGH_TICKS, /* nanoseconds on a CPU, about as many in each sample */
	WEIGH_COUNTS, /* how often something happened */
	WEIGH_SPANS, /* nanoseconds that end at the sample, of any length */
	WEIGH_BYTES,
};

enum counter_role {
	COUNTER_OTHER,
	COUNTER_RUNNING, /* the three parts of a thread's life */
	COUNTER_QUEUED,
	COUNTER_BLOCKED,
	/* These two are shown only if they are asked for. */
	COUNTER_WALL, /* has no samples of its own: a filter gives it those of the three */
	COUNTER_WAKER, /* the stacks that ended waits, weighed as those */
};

struct counter {
	const char *name; /* `cpu-clock`; "" if it is unknown */
	enum weighing weighing;
	const char *unit; /* of its amounts, singular: `sample`, `fault`, `nanosecond` */
	const char *heading; /* of a column of them: `Samples`, `Blocked` */
	const char *words; /* after one of them: `samples`, `blocked` */
	const char *json_key; /* of its periods, if they are always given; else NULL */
	enum counter_role role;
};

/* `name` must outlive the result. */
struct counter counter__named(const char *name);
