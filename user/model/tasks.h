/*
 * The one table of processes. It adds to the model what outlasts a moment: an identity that a
 * reused pid does not share, the command line, and how each process began and ended.
 */
#pragma once

#include "base/vec.h"
#include "model/model.h"

/* Spans add only to their own field, and ticks to the first two. */
struct task_time {
	uint64_t samples, running_ns, queued_ns, blocked_ns;
};

struct task_thread {
	int32_t tid;
	char comm[COMM_SIZE];
	bool exited;
	struct task_time time;
};

/* An exec, or a thread's new name. */
struct task_change {
	uint64_t time_ns;
	char comm[COMM_SIZE];
	int32_t tid;
	bool is_exec;
};

struct task_mapping {
	uint64_t start, end, offset;
	const char *path;
};

struct task {
	uint64_t id, parent; /* from 1, in order of appearance; the parent's is lower, or 0 */
	int32_t pid, ppid; /* the parent is 0 if it is unknown */
	uint32_t execs;
	char first_comm[COMM_SIZE], comm[COMM_SIZE]; /* the leader's, or failing that another's */
	const char *path, *cmdline; /* "" if unknown */
	uint64_t start_ns, end_ns; /* with `forked` and `ended` */
	bool announced, forked; /* by any FORK, and by one that was seen to happen */
	bool ended; /* it exited, or a gap in the events lost track of it */
	bool exited, exit_seen;
	bool has_leaders_comm;
	bool complete; /* false if it may have had more mappings than these */
	struct task_time time;
	/* With `keeps_past`. */
	VEC(struct task_thread) threads; /* never empty */
	VEC(struct task_change) changes;
	uint32_t omitted_changes;
	VEC(struct task_mapping) mappings; /* its last ones, in order of address, once it ended */
};

struct tasks_options {
	bool keeps_past; /* else only tasks__sweep bounds the memory */
	bool with_mappings;
	const struct source_info *info; /* or NULL, if samples are only to be counted */
	/*
	 * Counts the stretches of the stream that were lost so far, or is NULL. When it rises,
	 * every task ends, and whatever appears afterwards is a new one: its pid may have been
	 * reused.
	 */
	const uint64_t *gaps;
};

struct tasks;

struct tasks *tasks__new(struct tasks_options options);
void tasks__free(struct tasks *tasks);
DEFINE_AUTO(tasks__free, struct tasks)

/* Takes every event, and gives its task if it has one. */
const struct task *tasks__apply(struct tasks *tasks, const struct event *event);
/* Without `keeps_past`: forgets the tasks that ended before this time. */
void tasks__sweep(struct tasks *tasks, uint64_t before_ns);
/* With `keeps_past`, after the last event: gives the living tasks their mappings too. */
void tasks__finish(struct tasks *tasks);
/* Whether the mappings of the past have passed their limit. Stop applying events then. */
bool tasks__is_full(const struct tasks *tasks);

/* The latest with this pid, or NULL. An ended one stays, for the samples taken on its way out. */
const struct task *tasks__find(const struct tasks *tasks, int32_t pid);
/* With `keeps_past`: by id, or NULL past the last. */
const struct task *tasks__get(const struct tasks *tasks, uint64_t id);
const struct model *tasks__model(const struct tasks *tasks);

/* Its arguments, or failing that its path. */
static inline const char *task__command(const struct task *task)
{
	return *task->cmdline ? task->cmdline : task->path;
}
