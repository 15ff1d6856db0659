/* The events that perf opened. Each has its own layout of samples, which ids tell apart. */
#pragma once

#include "base/u64map.h"
#include "event/event.h"
#include "base/vec.h"
#include "perfdata/format.h"

#define MAX_ATTRS 65536
#define MAX_ATTR_IDS (4 * MIB)

struct attr {
	struct perf_event_attr perf; /* zero past what the file has */
	char *name; /* NULL until the file or attrs__describe gives one */
	uint32_t counter; /* index into the source's counters */
};

/* Zeroed is empty. */
struct attrs {
	VEC(struct attr) all;
	struct u64map by_id; /* an index plus one */
};

/* `attr` may be of any version's size. False past a limit. */
bool attrs__add(struct attrs *attrs, struct cursor attr, struct cursor ids);
/* Either may be given NULL. */
void attr__set_name(struct attr *attr, const char *name, size_t length);
struct attr *attrs__by_id(const struct attrs *attrs, uint64_t id);
/* The event that a record of the kernel belongs to, or NULL. */
const struct attr *attrs__of_record(const struct attrs *attrs, const struct perf_record *record);
/* 0 if the record has none. */
uint64_t attrs__time_of(const struct attrs *attrs, const struct perf_record *record);
/* Names the events, numbers them as counters, and fills in the counters and the frequency. */
void attrs__describe(struct attrs *attrs, struct source_info *info);
void attrs__release(struct attrs *attrs);

/* The events of perf's own bookkeeping take no samples. */
static inline bool attr__is_dummy(const struct attr *attr)
{
	return attr->perf.type == PERF_TYPE_SOFTWARE && attr->perf.config == PERF_COUNT_SW_DUMMY;
}
