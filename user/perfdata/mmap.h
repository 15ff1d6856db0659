/* Both kinds of record that announce a mapping. */
#pragma once

#include "perfdata/origin.h"

struct perf_mmap {
	int32_t pid, tid;
	uint64_t start, end, offset;
	const char *path; /* in the record */
	struct build_id build_id;
	struct file_clues clues;
	bool is_code;
};

/* False if the record is malformed. */
bool perf_mmap__parse(struct perf_mmap *mmap, const struct perf_record *record);
