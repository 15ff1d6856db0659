/* Turns perf's records of threads and mappings into our events, and keeps the model of them. */
#pragma once

#include "model/model.h"
#include "perfdata/binaries.h"
#include "perfdata/mmap.h"

struct life;

/* Events go to `sink`, which keeps its own failure. */
struct life *life__new(struct binaries *binaries, struct sink *sink);
void life__free(struct life *life);

/* COMM, FORK or EXIT. `now_ns` stands in for a missing time. False if it is malformed. */
bool life__take_task(struct life *life, const struct perf_record *record, uint64_t now_ns);
void life__take_mmap(struct life *life, const struct perf_record *record,
		     const struct perf_mmap *mmap, uint64_t now_ns);
/* Records were lost to damage: no mapping so far can be trusted. */
void life__take_gap(struct life *life, uint64_t now_ns);
void life__finish(struct life *life);
/* Forks have copied more mappings than any real recording's would. */
bool life__is_overgrown(const struct life *life);

/* What a sample needs to know of its thread. Valid until the next call. */
struct sampled_thread {
	const char *comm;
	const struct space *space;
	enum miss unmapped; /* why an address would be outside its mappings */
	bool has_anonymous_code;
	bool *in_exec; /* for the caller to clear: no sample has yet been in the new image */
};

const struct sampled_thread *life__sampled(struct life *life, int32_t pid, int32_t tid);
