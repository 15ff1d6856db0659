/*
 * The mappings that perf has been told of for one process. A file goes where the process really had
 * it, which BOLT needs. No mapping ever replaces another, which perf gets wrong: a file whose place
 * is taken, or is not known, goes to its invented range instead.
 */
#pragma once

#include "base/u64map.h"
#include "model/space.h"
#include "output/perf_data_layout.h"

struct perf_mapping {
	uint64_t start, end;
	uint64_t origin; /* the address of offset 0 */
};

/* Zeroed is empty. */
struct perf_space {
	struct space taken;
	VEC(struct placement) placements;
	struct u64map latest; /* by dso: 1 + the index of a placement */
};

/*
 * The mapping for a frame in the object of `invented`. `real` is the process's, and may be NULL.
 * `is_new` is set if perf must be told of it. False if the frame can have no address.
 */
bool perf_space__place(struct perf_space *space, const struct catalog *catalog,
		       const struct frame *frame, const struct object_range *invented,
		       const struct space *real, struct perf_mapping *mapping, bool *is_new);
void perf_space__clear(struct perf_space *space);
