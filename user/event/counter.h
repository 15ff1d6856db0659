/* What is sampled, as a value that tells a view how to weigh and show it. */
#pragma once

#include "base/util.h"

#define OFF_CPU_COUNTER "off-cpu"

/* What a sample's period means. */
enum weighing {
	WEIGH_TICKS, /* nanoseconds on a CPU, about as many in each sample */
	WEIGH_COUNTS, /* how often something happened */
	WEIGH_SPANS, /* nanoseconds that end at the sample, of any length */
};

struct counter {
	const char *name; /* `cpu-clock`; "" if it is unknown */
	enum weighing weighing;
	const char *unit; /* of its amounts, singular: `sample`, `fault`, `nanosecond` */
	const char *heading; /* of a column of them: `Samples`, `Blocked` */
	const char *words; /* after one of them: `samples`, `blocked` */
	const char *json_key; /* of its periods, if they are always given; else NULL */
};

/* `name` must outlive the result. */
struct counter counter__named(const char *name);
