/*
 * How many workers the load needs. TRUESTACK_WORKERS fixes the number, for tests and benchmarks.
 *
 * For a few megabytes of records at a time, all workers unwind samples ahead of their turn, while
 * nothing changes the model or the catalog. The main thread then takes the records in order. It
 * uses such a draft only if the address space and the catalog are still as they were, so the result
 * does not depend on the number of workers. Samples of a language's runtime keep state for their
 * process, and stay on the main thread.
 */
#pragma once

#include "base/util.h"

struct headcount {
	size_t workers, least, most;
	uint64_t counted_ns, cpu_ns;
};

struct headcount headcount__new(void);
/* Call a few times a second, from the thread that takes the samples. */
void headcount__tend(struct headcount *headcount, uint64_t now_ns);
