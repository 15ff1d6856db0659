/* Each sample's time and entry, so that a function can be counted for a part of the timeline. */
#pragma once

#include "profile/profile.h"
#include "web/server.h"

struct timed_sample {
	uint64_t time_ns; /* from the recording's start */
	uint64_t period;
	uint32_t entry;
};

/* Zeroed is empty; free with vec_free. */
struct timed_samples {
	struct timed_sample *items;
	size_t count, capacity;
};

/*
 * By entry, the samples that the request's `from`, `to`, `pid` and `tid` leave. The caller frees
 * it. NULL if one of them is malformed. The profile keeps pids and tids.
 */
struct amount *select_samples(const struct timed_samples *samples, const struct profile *profile,
			      const struct request *request);
