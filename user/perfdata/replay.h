/* Turns the kernel's records, in order of time, into events. */
#pragma once

#include "event/source.h"
#include "perfdata/header.h"
#include "store/finder.h"

/* All of it outlives the replay. */
struct replay_context {
	struct perf_header *header;
	struct finder *finder;
	struct damage *damage;
	struct read_outcome *outcome;
	struct catalog *catalog;
	struct sink *sink;
	uint64_t start_ns;
};

struct replay;

struct replay *replay__new(const struct replay_context *context);
void replay__free(struct replay *replay);
DEFINE_AUTO(replay__free, struct replay)

/* Both report failures. A malformed record is damage, not a failure. */
int replay__take(struct replay *replay, const struct perf_record *record);
int replay__finish(struct replay *replay);
