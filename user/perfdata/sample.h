/* The fields of a sample record, in whichever layout its event has. */
#pragma once

#include "perfdata/format.h"

#define BRANCH_ENTRY_SIZE 24

/* The cursors point into the record, and are empty for what it lacks. */
struct perf_sample {
	unsigned int mode; /* PERF_RECORD_MISC_KERNEL and so on */
	int32_t pid, tid; /* -1 if it has none */
	uint32_t cpu;
	uint64_t ip, period, cgroup;
	struct cursor counts; /* for perf_sample__next_count */
	struct cursor chain; /* addresses and context markers, innermost first */
	struct cursor calls; /* the processor's record of open calls: branch entries */
	uint64_t regs_abi;
	struct cursor regs, stack;
};

/* False if the record is too short for its layout. */
bool perf_sample__parse(struct perf_sample *sample, const struct perf_event_attr *attr,
			const struct perf_record *record);
/* Takes the next of the counts that the sample read. False at the end, or if they have no ids. */
bool perf_sample__next_count(struct perf_sample *sample, const struct perf_event_attr *attr,
			     uint64_t *id, uint64_t *value);
/* The key of a user call chain that follows in a record of its own. False if none does. */
bool perf_sample__is_deferred(const struct perf_sample *sample, uint64_t *cookie);
