/* Every process and thread of a recording, those that exited too, as they last were. */
#pragma once

#include "model/model.h"
#include "profile/filter.h"

struct task_thread {
	int32_t tid;
	char comm[COMM_SIZE];
	bool exited;
	uint64_t samples, blocked_ns;
};

struct task {
	int32_t pid, ppid; /* the parent is 0 if it is unknown */
	const char *path, *cmdline; /* "" if unknown */
	bool exited;
	bool complete; /* false if it may have had more mappings than these */
	uint64_t samples, blocked_ns; /* off-CPU samples add only to the second */
	VEC(struct task_thread) threads; /* never empty */
	VEC(struct task_mapping) mappings; /* in order of address */
};

struct task_mapping {
	uint64_t start, end, offset;
	const char *path;
};

struct task_list {
	const struct task **items;
	size_t count, capacity;
};

struct tasks;

/*
 * `gaps` counts the stretches of the stream that were lost so far. When it rises, every process is
 * left as it was, and whatever appears afterwards is a new task: its pid may have been reused.
 */
struct tasks *tasks__new(bool with_mappings, const uint64_t *gaps);
void tasks__free(struct tasks *tasks);
DEFINE_AUTO(tasks__free, struct tasks)

/* Without this, no sample is known to be a wait. `info` must outlive the events. */
void tasks__set_source(struct tasks *tasks, const struct source_info *info);
struct sink *tasks__sink(struct tasks *tasks);
/*
 * After the last event: the tasks that have samples or that `filter` selects, by pid and then by
 * age. Valid until tasks__free.
 */
const struct task_list *tasks__finish(struct tasks *tasks, const struct filter *filter);

/* The leader's name, or failing that another thread's. */
const char *task__comm(const struct task *task);
