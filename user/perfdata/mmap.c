#include "perfdata/mmap.h"

static void parse_identity(struct cursor *c, uint16_t misc, struct perf_mmap *mmap)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = min_u64(cursor__u32(c) & 0xff, PERF_BUILD_ID_SIZE);
		const uint8_t *bytes = cursor__take(c, PERF_BUILD_ID_SIZE);

		if (bytes)
			memcpy(mmap->build_id.bytes, bytes, mmap->build_id.size = size);
	} else {
		cursor__u64(c); /* the device, which is not the one that stat gives on btrfs */
		mmap->clues.inode = cursor__u64(c);
		mmap->clues.generation = cursor__u64(c);
	}
	cursor__u64(c); /* protection and flags */
}

bool perf_mmap__parse(struct perf_mmap *mmap, const struct perf_record *record)
{
	struct cursor c = perf_record__cursor(record);

	*mmap = (struct perf_mmap){ .is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA) };
	mmap->pid = cursor__u32(&c);
	mmap->tid = cursor__u32(&c);
	mmap->start = cursor__u64(&c);
	if (__builtin_add_overflow(mmap->start, cursor__u64(&c), &mmap->end))
		mmap->end = UINT64_MAX;
	mmap->offset = cursor__u64(&c);
	if (record->type == PERF_RECORD_MMAP2)
		parse_identity(&c, record->misc, mmap);
	mmap->path = cursor__string(&c);
	return !c.overrun;
}
