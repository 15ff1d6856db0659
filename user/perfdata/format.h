/* The numbers of the perf.data format that <linux/perf_event.h> lacks, or lacks on Debian 12. */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_OLD "PERFFILE" /* before perf 3.4 */
#define PERF_MAGIC_SWAPPED "2ELIFREP"

#define PERF_PIPE_HEADER_SIZE 16
#define PERF_FILE_HEADER_SIZE 104
#define PERF_FEATURE_BITS 256
#define PERF_RECORD_HEADER_SIZE 8
#define PERF_BUILD_ID_SIZE 20

#define PERF_KERNEL_NAME "[kernel.kallsyms]"
/* How the version starts in the files that `export` writes. */
#define EXPORTED_VERSION_PREFIX "truestack "

/* Types from 64 on are perf's own, and carry no time. */
enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_LAST_OF_KERNEL = RECORD_CALLCHAIN_DEFERRED,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_OF_PERF = 86,
	RECORD_GAP = 0, /* in no file: stands for bytes that could not be read */
};

enum perf_feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
};

#define MISC_BUILD_ID_SIZE (1U << 15)
#define BRANCH_HAS_COUNTERS (1ULL << 19)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

struct perf_record {
	uint32_t type;
	uint16_t misc;
	uint16_t size; /* of the body */
	const uint8_t *body;
	uint64_t file_off; /* of the record, or of the compressed record that held it */
	uint64_t time_ns; /* 0 if it has none, as when perf made it up from /proc */
};

static inline struct cursor perf_record__cursor(const struct perf_record *record)
{
	return cursor__over(record->body, record->size);
}

static inline unsigned int perf_record__mode(const struct perf_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline bool perf_mode__is_guest(unsigned int mode)
{
	return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

static inline bool perf_mode__is_kernel(unsigned int mode)
{
	return mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL;
}
