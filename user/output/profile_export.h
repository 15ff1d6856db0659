/* What the formats share that first add up all samples and then write them. */
#pragma once

#include "output/exporter.h"
#include "profile/call_tree.h"
#include "profile/stats.h"

/* Embed this in a format. */
struct profile_export {
	struct exporter exporter; /* a format may replace its sink and `free` */
	const struct export_context *context;
	struct profile *profile;
	struct stats stats;
	int (*write)(struct profile_export *export);
};

/*
 * `write` is called with the finished profile. It reports its own failures, and may leave write
 * errors in the stream. `size` is that of the struct that starts with the result.
 */
struct profile_export *profile_export__new(size_t size, const struct export_context *context,
					   struct profile_options options,
					   int (*write)(struct profile_export *export));
void profile_export__free(struct exporter *exporter);
/* Takes any event, and gives a sample's entry. */
uint32_t profile_export__add(struct profile_export *export, const struct event *event);

/*
 * For a format that holds one counter: fills and links a tree with the main one, which it returns,
 * and warns if that leaves any out. The nodes hold weights, not units.
 */
const struct counter_total *profile_export__fill(const struct profile_export *export,
						 struct call_tree *tree);
uint64_t export_context__duration_ns(const struct export_context *context);
/* "12 samples lost, 3 stacks truncated", or "" if nothing is missing. The caller frees it. */
char *describe_losses(const struct stats_counts *counts, const struct read_outcome *outcome);
