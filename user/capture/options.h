/* What to capture, and how. */
#pragma once

#include "base/idlist.h"

#define DEFAULT_STACK_LIMIT (256 * KIB)
#define MIN_STACK_LIMIT (1 * KIB)
#define MAX_STACK_LIMIT (2 * MIB)
#define MIN_RING_SIZE (16 * KIB)
#define MAX_RING_SIZE (1024 * MIB)

enum mapping_source {
	MAPPINGS_AUTO,
	MAPPINGS_FENTRY,
	MAPPINGS_TRACEPOINTS
};

/* With nothing set, the whole machine. `cpus` narrows any of the others. */
struct target {
	struct idlist cpus;
	struct idlist pids; /* with their future threads and children */
	struct idlist tids;
	const char *cgroup; /* with its descendants */
	int32_t held_child; /* from its next exec, with its descendants */
};

struct capture_options {
	struct target target;
	const char *counter; /* such as `cpu-clock`; NULL for life-cycle events alone */
	uint32_t frequency_hz;
	uint64_t sleep_ns; /* 0, or how long the caller can do without news while nothing happens */
	bool off_cpu; /* also time spent blocked, as a second counter */
	uint64_t ring_size; /* 0 to suit the machine; rounded up to a power of two */
	uint64_t stack_limit;
	enum mapping_source mappings;
	bool save_files; /* in the cache, if they are sampled and no path reaches them */
};

static inline bool target__is_tasks(const struct target *target)
{
	return target->pids.count || target->tids.count || target->held_child;
}

/* Whether `-e` knows the name, and all the names that it does know, for a message. */
bool counter__exists(const char *name);
char *counter__names(void);
