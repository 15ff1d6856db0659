/* Chooses samples. One must pass every kind of condition that is set, by any of its values. */
#pragma once

#include "base/vec.h"
#include "event/event.h"

struct name_list {
	char **items; /* owned */
	size_t count, capacity;
};

struct range {
	int64_t first, last;
};

struct range_list {
	struct range *items;
	size_t count, capacity;
};

struct time_bound {
	bool set;
	bool relative; /* to the start of the recording; else on the events' clock */
	uint64_t ns;
};

/* Zeroed passes everything. */
struct filter {
	struct name_list comms, dsos, cgroups, events;
	struct name_list namespaces, pods, containers;
	struct range_list pids, tids, cpus;
	struct time_bound from, to;
};

void filter__release(struct filter *filter);
bool filter__is_empty(const struct filter *filter);
/* Whether the thread's identity alone satisfies the filter, with no condition left for samples. */
bool filter__selects_thread(const struct filter *filter, int32_t pid, int32_t tid,
			    const char *comm);

/* What the filter said of a cgroup and its container's names. */
struct place_verdict {
	uint64_t hash;
	bool is_set, passes;
};

/* Hands on the samples that pass, and every other event. */
struct filter_sink {
	struct sink sink;
	uint64_t seen, passed; /* samples */
	uint64_t waits_dropped; /* the spans among those that did not pass */
	uint64_t wait_counters;
	struct sink *next;
	const struct filter *filter;
	const struct catalog *catalog;
	uint64_t counters; /* a bit for each that passes */
	uint64_t from_ns, to_ns;
	uint64_t span_counters, uncounted;
	uint64_t wall_parts; /* those whose samples are also handed on as `wall`'s */
	uint32_t wall;
	struct sink *all_samples; /* the caller may set this, to see those that do not pass too */
	struct place_verdict places[256];
};

/* Reports an event that the source does not have. */
int filter_sink__init(struct filter_sink *sink, const struct filter *filter,
		      const struct source_info *info, const struct catalog *catalog,
		      struct sink *next);
