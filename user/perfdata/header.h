/*
 * What a perf.data says about itself. A file has this in sections before and after its data; a
 * pipe has it in records.
 */
#pragma once

#include "perfdata/attrs.h"
#include "perfdata/build_ids.h"
#include "perfdata/damage.h"
#include "perfdata/feed.h"

/* Zeroed is empty. */
struct perf_header {
	struct attrs attrs;
	struct build_ids build_ids;
	char *hostname, *release, *arch, *cmdline; /* each may be NULL */
	uint32_t cpu_count;
	uint64_t clock_ns, realtime_ns; /* one instant on the events' clock and since 1970, or 0 */
	uint64_t written_ns; /* when the file was last modified, since 1970; 0 for a pipe */
	bool is_exported; /* by us: its chains hold addresses inside calls, not return addresses */
	bool unfinished; /* perf was killed, or the file was cut */
	bool has_siblings; /* `perf record --threads`: the samples are in data.0, data.1 and on */
};

/*
 * Reads the sections of a file, which `feed` must cover from its first byte, and narrows the feed
 * to the data. Failures are reported.
 */
int perf_header__read(struct perf_header *header, struct feed *feed, struct damage *damage);
/* Takes one of perf's own records, and ignores those that describe nothing. */
void perf_header__take(struct perf_header *header, const struct perf_record *record,
		       struct damage *damage);
void perf_header__release(struct perf_header *header);
