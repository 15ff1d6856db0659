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
	struct idlist pids; /* with their descendants, present and future */
	struct idlist tids;
	const char *cgroup; /* with its descendants */
	int32_t held_child; /* from its next exec, with its descendants */
	const char *command; /* the first word of what that child will run */
	bool skips_children; /* of `pids` and `held_child` */
	const char *user; /* as it was typed */
	uint32_t uid;
};

#define MAX_EVENTS 8
#define DEFAULT_ALLOC_GAP (32 * KIB)

enum event_kind {
	EVENT_IS_COUNTER,
	EVENT_IS_TRACEPOINT,
	EVENT_IS_UPROBE,
	EVENT_IS_USDT,
};

/* One word of -e. */
struct event_spec {
	char name[512];
	enum event_kind kind;
	bool skips_user, skips_kernel;
	int32_t syscall; /* of a tracepoint that is one system call's; else -1 */
	char what[256]; /* the counter, tracepoint, function or marker */
	char provider[128], path[512];
};

struct capture_options {
	struct target target;
	struct event_spec events[MAX_EVENTS];
	size_t event_count;
	uint32_t frequency_hz;
	uint64_t period; /* in place of that, or 0 */
	uint64_t alloc_gap; /* the mean bytes between two samples of the heap, or 0 */
	bool wall; /* with `off_cpu`: also time in run queues */
	uint64_t sleep_ns; /* 0, or how long the caller can do without news while nothing happens */
	bool off_cpu; /* also time spent blocked, as a counter of its own */
	uint64_t ring_size; /* 0 to suit the machine; rounded up to a power of two */
	uint64_t stack_limit;
	enum mapping_source mappings;
	bool saves_memory; /* at some cost in time: for a low rate, and for months */
	bool save_files; /* in the cache, if they are sampled and no path reaches them */
};

static inline bool target__is_tasks(const struct target *target)
{
	return target->pids.count || target->tids.count || target->held_child;
}

/* If not, it is after life-cycle events alone. */
static inline bool capture_options__samples(const struct capture_options *options)
{
	return options->event_count || options->alloc_gap;
}

/* NULL, or what is wrong with the word, which the caller frees. */
char *event_spec__parse(struct event_spec *event, const char *word);
