/* Samples, counted by who ran and by their stacks. It works on ids and looks up no names. */
#pragma once

#include "event/event.h"
#include "profile/keys.h"
#include "profile/units.h"

/* A label that is not among the profile's keys is 0 or "". */
struct labels {
	const char *comm;
	const char *cgroup; /* its short name */
	int32_t pid, tid;
	uint32_t cpu, counter;
};

/* Samples weigh by their periods, as in perf, unless the source gives none. */
static inline double amount__percent(struct amount part, struct amount whole)
{
	if (whole.period)
		return 100 * (double)part.period / (double)whole.period;
	return whole.samples ? 100 * (double)part.samples / (double)whole.samples : 0;
}

/* For qsort, the largest first. */
static inline int amount__compare(struct amount a, struct amount b)
{
	return compare_u64(b.period, a.period) ?: compare_u64(b.samples, a.samples);
}

struct profile_entry {
	uint32_t labels; /* for profile__labels */
	uint32_t user_stack, kernel_stack;
	bool truncated;
	uint64_t samples;
	uint64_t period; /* of them all */
	bool lacks_unwind_info; /* which is why it is truncated */
};

struct profile;

/* Keeps apart what differs in `keys`, and always the counters. The catalog must not be reset. */
struct profile *profile__new(const struct keys *keys);
void profile__free(struct profile *profile);
DEFINE_AUTO(profile__free, struct profile)

struct sink *profile__sink(struct profile *profile);

/* Entries are in order of first appearance. Strings live as long as the profile. */
size_t profile__entry_count(const struct profile *profile);
struct profile_entry profile__entry(const struct profile *profile, size_t index);
struct labels profile__labels(const struct profile *profile, uint32_t id);
uint64_t profile__samples(const struct profile *profile, uint32_t counter);
struct amount profile__amount(const struct profile *profile, uint32_t counter);
/* Whether the counter's samples differ in period, so that their number is not their weight. */
bool profile__is_uneven(const struct profile *profile, uint32_t counter);
