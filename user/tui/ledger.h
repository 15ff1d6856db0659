/* Samples by who ran, their stack and their source line. It owns all that it refers to. */
#pragma once

#include "profile/stacktree.h"
#include "profile/units.h"

/* A thread as it was when sampled. */
struct runner {
	uint64_t birth; /* these two are its struct program's */
	uint32_t execs;
	int32_t pid, tid;
	uint32_t comm, process, command, cgroup; /* texts */
	uint32_t unused;
};

struct spot {
	uint32_t runner, call;
	uint32_t line; /* a text, `file:line`, or 0 */
	uint32_t counter;
};

struct recent_sample {
	uint64_t time_ns, period;
	uint32_t spot;
};

struct ledger {
	struct stacktree tree;
	struct intern runners, spots;
	VEC(struct amount) amounts; /* by spot */
	VEC(struct recent_sample) recent; /* some of those again, in order of arrival */
};

void ledger__init(struct ledger *ledger);
void ledger__release(struct ledger *ledger);
/* Initialises `copy`, which is only for reading. */
void ledger__copy(struct ledger *copy, const struct ledger *ledger);
size_t ledger__memory(const struct ledger *ledger);

/* Counts one sample, and gives its spot's id. */
uint32_t ledger__add(struct ledger *ledger, const struct spot *spot, uint64_t period);
/*
 * Keeps only the latest recent samples that fit in about `bytes`, and gives how many of the recent
 * ones went. Every id changes.
 */
size_t ledger__shrink(struct ledger *ledger, size_t bytes);

static inline const struct runner *ledger__runner(const struct ledger *ledger, uint32_t id)
{
	return intern__item(&ledger->runners, id);
}

static inline const struct spot *ledger__spot(const struct ledger *ledger, uint32_t id)
{
	return intern__item(&ledger->spots, id);
}
