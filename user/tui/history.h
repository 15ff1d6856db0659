/*
 * What `top` remembers of a stream of events. One thread feeds it; another takes snapshots, which
 * hold up the first only for as long as it takes to copy some arrays.
 */
#pragma once

#include "event/source.h"
#include "profile/profile.h"
#include "profile/stats.h"
#include "tui/found_names.h"

struct history_options {
	const struct source_info *info;
	const struct catalog *catalog; /* may be reset between events */
	/* Of a capture. */
	uint64_t window_ns; /* how long a sample is recent */
	size_t memory_limit; /* past this, all but recent samples are forgotten */
	/* Of a recording, which has neither. */
	const struct read_outcome *outcome;
};

/* One program in one process: an exec starts another. A sample's group is an index of these. */
struct program {
	uint64_t task; /* its id */
	uint32_t execs;
	uint32_t name, command; /* texts of the profile */
	uint32_t unused;
};

struct recent_sample {
	uint64_t time_ns, period;
	uint32_t entry;
};

struct samples {
	struct profile *profile;
	struct intern programs;
	VEC(struct recent_sample) recent; /* some of them again, in order of arrival */
};

static inline const struct program *samples__program(const struct samples *samples, uint32_t group)
{
	return intern__item(&samples->programs, group);
}

enum task_state {
	TASK_ALIVE,
	TASK_EXITED,
	TASK_REPLACED, /* by an exec */
};

struct thread_state {
	enum task_state process, thread;
};

struct span {
	uint64_t duration_ns;
	uint64_t idle_samples;
};

struct snapshot {
	const struct source_info *info;
	const struct read_outcome *outcome; /* NULL for a capture */
	struct samples samples;
	struct thread_state *states; /* by labels */
	struct stats_counts counts; /* since the start, whatever was forgotten */
	struct span all, recent;
	bool has_forgotten, has_ended;
};

struct history;

/* What the options point to must outlive the history and its snapshots. */
struct history *history__new(const struct history_options *options);
void history__free(struct history *history);
DEFINE_AUTO(history__free, struct history)

/* It never fails. */
struct sink *history__sink(struct history *history);
/* Tells a capture's time: first when sampling starts, then many times a second. */
void history__advance(struct history *history, uint64_t now_ns);
void history__end(struct history *history);
size_t history__memory(struct history *history);
struct stats_counts history__counts(struct history *history);

/* `names` may be NULL. */
struct snapshot *history__snapshot(struct history *history, struct found_names *names);
/* For a recording: makes the snapshot without a copy, and leaves the history empty. */
struct snapshot *history__hand_over(struct history *history);
void snapshot__free(struct snapshot *snapshot);
DEFINE_AUTO(snapshot__free, struct snapshot)
