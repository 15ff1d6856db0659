/*
 * The analysis engine's store: weighted stacks, by who ran and by counter. It decides what a sample
 * weighs, what counts as one function, and where `[truncated]` goes. Every view is a query of it:
 * see sums.h, call_tree.h and what builds on them. It owns all that it refers to, so it can hold
 * two recordings side by side, or a capture whose catalog is reset.
 */
#pragma once

#include "base/paths.h"
#include "event/stack_fold.h"
#include "profile/keys.h"
#include "profile/names.h"
#include "profile/units.h"

#define RECENT_THREADS 256

/* What is known of a sample beside its stack. What is not among the profile's keys is 0. */
struct labels {
	uint32_t comm, cgroup; /* texts; the cgroup by its short name */
	int32_t pid, tid;
	uint32_t cpu, counter;
	uint32_t group; /* as given to profile__add */
	uint32_t namespace, pod, container; /* texts */
};

/* The samples that have the same labels and stack. */
struct entry {
	uint32_t labels;
	uint32_t stack; /* a path of named frames, from the outermost; never empty */
};

struct profile_options {
	struct keys keys; /* what is kept apart, beside counters and objects */
	bool leaves_only; /* keep only the innermost frame of each stack */
	bool addresses; /* keep each frame of the catalog apart, which must then never be reset */
	bool unnamed_offsets; /* see names.h */
	bool stable_names; /* see stable_names.h; and a container's cgroup is named by its service
			    */
};

/* The fields after `totals` are private. */
struct profile {
	struct sink sink; /* adds each sample to group 0, and never fails */
	struct names names;
	struct paths stacks;
	struct intern labels, entries;
	VEC(struct amount) amounts; /* by entry */
	struct counter_total totals[SOURCE_MAX_COUNTERS];
	struct profile_options options;
	bool by[KEY_COUNT];
	const struct catalog *catalog;
	uint64_t generation;
	struct stack_fold user_stacks, kernel_stacks;
	VEC(struct leaf_memo) leaves; /* by the catalog's frame; with `leaves_only` */
	struct u64map
		place_ids; /* from 1, by the texts of a cgroup's path and its container's names */
	VEC(struct labels) places; /* only the labels that follow from those */
	uint32_t recent_labels[RECENT_THREADS]; /* by tid; mostly those of its next sample too */
};

/* `info` must outlive the profile. For `catalog`, see profile__use_catalog. */
struct profile *profile__new(struct profile_options options, const struct source_info *info,
			     const struct catalog *catalog);
void profile__free(struct profile *profile);
DEFINE_AUTO(profile__free, struct profile)
/* A copy with the same ids, to which no sample may be added. It costs a few memcpys. */
struct profile *profile__copy(const struct profile *profile);
size_t profile__memory(const struct profile *profile);
/* The memory that only makes adding faster, which profile__use_catalog frees. */
size_t profile__cache_memory(const struct profile *profile);

/* The catalog of the samples to come. It may be reset between any two. */
void profile__use_catalog(struct profile *profile, const struct catalog *catalog);
/* Gives the sample's entry. */
uint32_t profile__add(struct profile *profile, const struct event *event, uint32_t group);
/*
 * Adds an amount under the labels and stack of another profile's entry, and gives its entry.
 * `stacks` has room for each stack of that profile, starts zeroed, and is kept between calls.
 */
uint32_t profile__adopt(struct profile *profile, const struct profile *from, uint32_t *stacks,
			uint32_t id, uint32_t group, struct amount amount);
/*
 * After the last sample: tells functions of one name apart. All those of the catalog count, so
 * that a function is shown alike whatever the view and the filter.
 */
void profile__finish(struct profile *profile);

/* A bit for each counter that has samples. */
uint64_t profile__counters(const struct profile *profile);
/* Of these counters, the one to show first: spans only if there is no other. */
uint32_t profile__main_counter(const struct profile *profile, uint64_t counters);

/* Entries are in order of first appearance. */
static inline struct entry profile__entry(const struct profile *profile, uint32_t id)
{
	return *(const struct entry *)intern__item(&profile->entries, id);
}

static inline struct labels profile__labels(const struct profile *profile, uint32_t id)
{
	return *(const struct labels *)intern__item(&profile->labels, id);
}

static inline uint32_t profile__counter_of(const struct profile *profile, uint32_t entry)
{
	return profile__labels(profile, profile__entry(profile, entry).labels).counter;
}

static inline struct named_frame profile__leaf(const struct profile *profile, uint32_t stack)
{
	return names__frame(&profile->names, paths__step(&profile->stacks, stack).item);
}

static inline const char *profile__text(const struct profile *profile, uint32_t id)
{
	return names__text(&profile->names, id);
}
