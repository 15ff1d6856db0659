/* Samples by tick of time, thread and stack. Ticks grow longer to keep their number bounded. */
#pragma once

#include "base/intern.h"

struct cell {
	uint64_t tick;
	uint32_t span; /* how many earlier ticks share the weight: a wait is sampled at its end */
	uint32_t thread, entry;
	uint32_t unused;
};

struct cells {
	uint64_t tick_ns, last_tick;
	size_t limit;
	struct intern keys;
	VEC(uint64_t) weights; /* by key */
};

/* Ticks start at 100 µs. Past `limit` cells they are doubled, while a timeline's worth remains. */
void cells__init(struct cells *cells, size_t limit);
void cells__release(struct cells *cells);
/* Sets the cell's tick and span from the times. */
void cells__add(struct cells *cells, struct cell cell, uint64_t start_ns, uint64_t end_ns,
		uint64_t weight);

static inline struct cell cells__at(const struct cells *cells, size_t index)
{
	return *(const struct cell *)intern__item(&cells->keys, index);
}
