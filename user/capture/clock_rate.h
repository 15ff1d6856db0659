/*
 * A program that runs in step with the sampling clock is always caught at the same point of its
 * cycle, or never. So the clock always runs a little fast or slow, by a random amount that keeps
 * changing, and on average at the rate that was asked for.
 */
#pragma once

#include "base/util.h"

/* Set the first two and zero the rest. */
struct clock_rate {
	uint32_t hz;
	uint64_t random;
	uint64_t period_ns, since_ns;
	double surplus; /* ticks so far, less those due at `hz` */
};

/* True if the timers must now be restarted with `period_ns`. */
bool clock_rate__vary(struct clock_rate *rate, uint64_t now_ns);
