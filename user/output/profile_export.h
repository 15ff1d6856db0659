/* What the formats share that first add up all samples and then write them. */
#pragma once

#include "output/call_tree.h"
#include "output/exporter.h"
#include "profile/profile.h"
#include "profile/stats.h"

struct profile_export {
	const struct export_context *context;
	struct profile *profile;
	struct stats stats;
};

/* `write` reports its own failures; it may leave write errors in the stream. */
struct exporter *profile_exporter__new(const struct export_context *context, struct keys keys,
				       int (*write)(const struct profile_export *export));

/* A bit for each counter that has samples. */
uint64_t profile_export__counters(const struct profile_export *export);
/*
 * For a format that holds one counter: makes a linked tree of the main one, which it returns, and
 * warns if that leaves any out. The nodes hold weights, not units.
 */
uint32_t profile_export__tree(const struct profile_export *export, enum tree_grain grain,
			      struct call_tree *tree);
uint64_t export_context__duration_ns(const struct export_context *context);
/* "12 samples lost, 3 stacks truncated", or "" if nothing is missing. The caller frees it. */
char *describe_losses(const struct stats_counts *counts, const struct read_outcome *outcome);

/* The first of these counters, but off-CPU time only if there is no other. */
uint32_t main_counter_of(const struct source_info *info, uint64_t counters);
/* Whether the counter's periods are nanoseconds on a CPU. */
bool counter_is_clock(const struct source_info *info, uint32_t counter);
struct unit counter_unit(const struct source_info *info, const struct stats *stats,
			 uint32_t counter);
