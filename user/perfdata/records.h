/* Cuts a file's data into records, unpacks the compressed ones, and finds its way past damage. */
#pragma once

#include <zstd.h>

#include "perfdata/damage.h"
#include "perfdata/feed.h"
#include "perfdata/format.h"

/* The caller sets the first two fields, and zeroes the rest. */
struct records {
	struct feed file;
	struct damage *damage;
	bool cut; /* the data ended inside a record */

	/* The compressed records of a file form one zstd stream, which is cut anywhere. */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	uint64_t packed_off;
	uint64_t packed_bytes, unpacked_records; /* so far */
	bool may_hold_more, abandoned;
	struct feed unpacked;
};

/* False at the end. The record's body is valid until the next call. */
bool records__next(struct records *records, struct perf_record *record);
void records__release(struct records *records);

static inline bool record_type__is_known(uint32_t type)
{
	return (type && type <= RECORD_LAST_OF_KERNEL) ||
	       (type >= RECORD_ATTR && type <= RECORD_LAST_OF_PERF);
}
