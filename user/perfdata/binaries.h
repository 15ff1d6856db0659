/* The files that a perf.data's processes mapped. Each is looked for when a sample first needs it.
 */
#pragma once

#include "object/binary.h"
#include "perfdata/origin.h"
#include "store/finder.h"

struct mapped_identity {
	const char *path;
	struct build_id build_id; /* from the mapping's own record; else the header is asked */
	struct file_clues clues;
	bool below_4g; /* which tells the 32-bit vDSO from the other */
};

struct binaries;

/* The arguments must outlive it, and it must outlive every mapping. */
struct binaries *binaries__new(struct perf_header *header, struct finder *finder);
void binaries__free(struct binaries *binaries);

/* Borrowed. */
struct binary *binaries__get(struct binaries *binaries, const struct mapped_identity *identity);
/* Warns of the files that samples needed in vain. */
void binaries__summarize(const struct binaries *binaries);
