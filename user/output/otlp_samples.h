/* A stream's samples, added up as OTLP tells them apart: by origin, thread, event and stack. */
#pragma once

#include "base/u64map.h"
#include "event/source.h"
#include "profile/origins.h"
#include "profile/profile.h"
#include "profile/stats.h"

/* What the profile's `group` stands for. */
struct otlp_group {
	uint32_t origin;
	uint32_t executable; /* a text of the profile; 0 if it is unknown */
};

struct otlp_row {
	uint32_t entry; /* of the profile */
	uint64_t value; /* samples for CPU time, and else the counter's own unit */
};

struct otlp_samples {
	struct sink sink; /* takes every event, and never fails */
	const struct source_info *info;
	const struct catalog *catalog;
	struct profile *profile;
	struct origins *origins;
	struct intern groups;
	struct u64map executables; /* by pid */
	struct stats stats;
	/* Set by otlp_samples__finish. */
	VEC(struct otlp_row) rows; /* by thread; the same stream always gives the same list */
	uint64_t duration_ns;
	char *losses;
};

/* The arguments must outlive it, and the catalog must not be reset. */
struct otlp_samples *otlp_samples__new(const struct source_info *info,
				       const struct catalog *catalog);
void otlp_samples__free(struct otlp_samples *samples);
DEFINE_AUTO(otlp_samples__free, struct otlp_samples)

/* After the last event. */
void otlp_samples__finish(struct otlp_samples *samples, const struct read_outcome *outcome);

static inline struct otlp_group otlp_samples__group(const struct otlp_samples *samples, uint32_t id)
{
	return *(const struct otlp_group *)intern__item(&samples->groups, id);
}
