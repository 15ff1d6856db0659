/* The container: perf's file format where the output can seek, and else its pipe format. */
#pragma once

#include "base/vec.h"
#include "event/event.h"
#include "perfdata/format.h"

/* What every sample has, unless it is flat. Other records end in those of its fields that identify
 * one. */
#define EXPORTED_FIELDS                                                                 \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

struct perf_bytes {
	uint8_t *items;
	size_t count, capacity;
};

void perf_bytes__put(struct perf_bytes *bytes, const void *data, size_t size);
/* Terminated and padded to whole words. It is cut at 4,095 bytes. */
void perf_bytes__string(struct perf_bytes *bytes, const char *text);

static inline void perf_bytes__u32(struct perf_bytes *bytes, uint32_t value)
{
	perf_bytes__put(bytes, &value, sizeof(value));
}

static inline void perf_bytes__u64(struct perf_bytes *bytes, uint64_t value)
{
	perf_bytes__put(bytes, &value, sizeof(value));
}

struct perf_file {
	FILE *out;
	const struct source_info *info;
	bool is_flat; /* its samples have no call chains */
	bool is_pipe;
	uint64_t data_size;
	struct perf_bytes body; /* of the next record, for the caller to fill */
	struct perf_bytes build_ids;
};

/* The id of a counter's samples. */
static inline uint64_t perf_file__id(uint32_t counter)
{
	return counter + 1ULL;
}

/* Write errors are left in `out`. */
void perf_file__start(struct perf_file *file, FILE *out, const struct source_info *info,
		      bool is_flat);
/* Writes `body` as it is, and empties it. */
void perf_file__write(struct perf_file *file, uint32_t type, uint16_t misc);
/* The same for a record other than a sample. A time of 0 puts it before all samples. */
void perf_file__write_timed(struct perf_file *file, uint32_t type, uint16_t misc, int32_t pid,
			    int32_t tid, uint64_t time_ns);
void perf_file__list_build_id(struct perf_file *file, unsigned int mode, const char *path,
			      const struct build_id *id);
/* Reports a failure to seek. */
int perf_file__finish(struct perf_file *file);
void perf_file__release(struct perf_file *file);
