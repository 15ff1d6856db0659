#include "perfdata/records.h"

#include <inttypes.h>

#define UNPACK_SIZE (256 * KIB)
/* So many well-formed records in a row are taken as the end of a damaged stretch. */
#define RECORDS_TO_RESUME 3
/* Real records differ, at least in time, so none packs into less than a byte. */
#define FREE_RECORDS (1U << 20)

static bool peek(struct feed *feed, size_t at, struct perf_event_header *header)
{
	if (!feed__want(feed, at + sizeof(*header)))
		return false;
	memcpy(header, feed__bytes(feed) + at, sizeof(*header));
	return true;
}

/* Whether well-known records follow each other from `at` on, or lead exactly to the end. */
static bool is_boundary(struct feed *feed, size_t at, int records)
{
	struct perf_event_header header;

	for (; records--; at += header.size) {
		if (!peek(feed, at, &header))
			return at && feed__size(feed) == at;
		if (!record_type__is_known(header.type) || header.size < sizeof(header) ||
		    (header.size % 4 && header.type != RECORD_COMPRESSED))
			return false;
	}
	return true;
}

/* Random bytes look like a record of an unknown type, but hardly ever of a small one. */
static bool is_framed(struct feed *feed, struct perf_event_header header)
{
	return header.type && header.size >= sizeof(header) &&
	       (header.type <= UINT8_MAX || is_boundary(feed, header.size, 1) ||
		(header.type <= UINT16_MAX && header.size % 8 == 0));
}

static void take(struct feed *feed, struct perf_event_header header, uint64_t file_off,
		 struct perf_record *record)
{
	*record = (struct perf_record){
		.type = header.type,
		.misc = header.misc,
		.size = header.size - sizeof(header),
		.body = feed__bytes(feed) + sizeof(header),
		.file_off = file_off,
	};
	feed__drop(feed, header.size);
}

static bool gap(uint64_t file_off, struct perf_record *record)
{
	*record = (struct perf_record){ .type = RECORD_GAP, .file_off = file_off };
	return true;
}

static bool abandon_unpacking(struct records *records, struct perf_record *record)
{
	damage__report(records->damage, records->packed_off,
		       "the compressed data is damaged; what was compressed after it is lost");
	records->abandoned = true;
	return gap(records->packed_off, record);
}

static bool next_unpacked(struct records *records, struct perf_record *record)
{
	struct feed *feed = &records->unpacked;
	struct perf_event_header header;

	for (;;) {
		if (peek(feed, 0, &header)) {
			if (!is_framed(feed, header) ||
			    records->unpacked_records > FREE_RECORDS + records->packed_bytes)
				return abandon_unpacking(records, record);
			if (feed__size(feed) >= header.size) {
				records->unpacked_records++;
				take(feed, header, records->packed_off, record);
				return true;
			}
		}
		if (!records->may_hold_more)
			return false;
		ZSTD_outBuffer out = { feed__room(feed, UNPACK_SIZE), UNPACK_SIZE, 0 };

		if (ZSTD_isError(ZSTD_decompressStream(records->zstd, &out, &records->packed)))
			return abandon_unpacking(records, record);
		feed->buffer.count += out.pos;
		records->may_hold_more =
			out.pos == out.size || records->packed.pos < records->packed.size;
	}
}

static void start_unpacking(struct records *records, const struct perf_record *record)
{
	struct cursor c = perf_record__cursor(record);
	uint64_t size = record->type == RECORD_COMPRESSED2 ? cursor__u64(&c) : record->size;

	if (!records->zstd && !(records->zstd = ZSTD_createDStream()))
		out_of_memory();
	records->unpacked.fd = -1;
	records->packed =
		(ZSTD_inBuffer){ record->body + c.at, min_u64(size, cursor__left(&c)), 0 };
	records->packed_off = record->file_off;
	records->packed_bytes += records->packed.size;
	records->may_hold_more = records->packed.size;
}

/* Two kinds of record are followed by bytes that their size leaves out. */
static uint64_t payload_size(const struct perf_record *record)
{
	struct cursor c = perf_record__cursor(record);

	if (record->type == RECORD_TRACING_DATA)
		return cursor__u32(&c);
	return record->type == RECORD_AUXTRACE ? cursor__u64(&c) : 0;
}

static bool end_inside_record(struct records *records, uint64_t file_off)
{
	if (!records->cut && !records->file.error)
		damage__report(records->damage, file_off, "the data ends inside a record");
	records->cut = true;
	return false;
}

static bool skip_damage(struct records *records, struct perf_record *record)
{
	struct feed *feed = &records->file;
	uint64_t file_off = feed->offset;

	do
		feed__drop(feed, 1);
	while (feed__want(feed, 1) && !is_boundary(feed, 0, RECORDS_TO_RESUME));
	if (!feed__size(feed))
		return end_inside_record(records, file_off);
	damage__report(records->damage, file_off,
		       "%" PRIu64
		       " damaged bytes were skipped; earlier mappings name nothing after them",
		       feed->offset - file_off);
	return gap(file_off, record);
}

static bool next_stored(struct records *records, struct perf_record *record)
{
	struct feed *feed = &records->file;
	struct perf_event_header header;

	if (!peek(feed, 0, &header)) {
		if (feed__size(feed))
			return end_inside_record(records, feed->offset);
		if (feed__size(&records->unpacked) && !records->abandoned)
			return end_inside_record(records, records->packed_off);
		return false;
	}
	if (!is_framed(feed, header) || !feed__want(feed, header.size))
		return skip_damage(records, record);
	take(feed, header, feed->offset, record);
	uint64_t payload = payload_size(record);

	if (!payload)
		return true;
	record->size = 0;
	return feed__skip(feed, payload) || end_inside_record(records, record->file_off);
}

bool records__next(struct records *records, struct perf_record *record)
{
	for (;;) {
		if (records->zstd && !records->abandoned && next_unpacked(records, record))
			return true;
		if (records->cut || !next_stored(records, record))
			return false;
		if (record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED2)
			return true;
		start_unpacking(records, record);
	}
}

void records__release(struct records *records)
{
	ZSTD_freeDStream(records->zstd);
	feed__release(&records->file);
	feed__release(&records->unpacked);
}
