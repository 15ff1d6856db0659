/* One export format: a sink that sees every event that passed the filters, and a last step. */
#pragma once

#include "event/source.h"

struct finder;
struct source_search;

/* All of it outlives the exporter. */
struct export_context {
	FILE *out; /* may be a pipe. Write errors may be left in it: the caller flushes and checks
		    */
	const char *path; /* of `out`; NULL for a stream */
	const struct source_info *info;
	const struct read_outcome *outcome; /* complete by `finish` */
	const struct catalog *catalog; /* grows, and is never reset */
	struct finder *finder;
	const struct source_search *sources; /* NULL if no source text may be written */
	bool counts_inlined; /* a table of functions starts with inlined calls in it */
	const char *filters; /* for people: `--comm cc1 --cpu 0`, or "" */
	bool served; /* by `truestack view`, which the page may ask for source and instructions */
};

/* Embed this in a writer. It may write as events arrive, or all at the end. */
struct exporter {
	struct sink sink;
	/* Called once, unless reading failed. Reports its failures. May be NULL. */
	int (*finish)(struct exporter *exporter);
	void (*free)(struct exporter *exporter);
};

static inline void exporter__free(struct exporter *exporter)
{
	if (exporter)
		exporter->free(exporter);
}
DEFINE_AUTO(exporter__free, struct exporter)

/* A format's constructor. */
typedef struct exporter *exporter_new_fn(const struct export_context *context);
