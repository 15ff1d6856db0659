/* How many workers the load needs. TRUESTACK_WORKERS fixes the number, for tests and benchmarks. */
#pragma once

#include "base/util.h"

struct headcount {
	size_t workers, least, most;
	uint64_t counted_ns, cpu_ns;
};

struct headcount headcount__new(void);
/* Call a few times a second, from the thread that takes the samples. */
void headcount__tend(struct headcount *headcount, uint64_t now_ns);
