/*
 * A frame is an object and an offset, and perf wants an address. So each object gets a range of its
 * own, the same in every process. perf_data_space.h prefers a file's real place to that.
 */
#pragma once

#include "base/intern.h"
#include "perfdata/kallsyms_text.h"

/* Where real addresses are kept. The invented ones lie above. */
#define PERF_REAL_START 0x1000ULL
#define PERF_REAL_END (1ULL << 48)
#define PERF_ANONYMOUS "//anon"

struct object_range {
	char *path; /* as perf is to see it */
	struct build_id build_id;
	uint64_t start, end;
	uint64_t origin; /* the address of offset 0 */
	bool in_kernel, is_core;
	bool is_anonymous; /* it has only a path */
};

/* Zeroed is empty. */
struct perf_layout {
	VEC(struct object_range) by_dso;
	struct strings paths;
	bool has_core;
	bool has_read_running;
	struct kallsyms_text running;
};

/* The range of the frame's object, valid until the next call. `is_new` is set on its first use. */
const struct object_range *perf_layout__range(struct perf_layout *layout,
					      const struct catalog *catalog,
					      const struct frame *frame, bool *is_new);
void perf_layout__release(struct perf_layout *layout);
