#include "output/perf_data_file.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>

#include "base/log.h"

/* That of Linux 4.1, which every later perf reads. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER5
#define MAX_STRING 4095

static const enum perf_feature features[] = {
	FEATURE_BUILD_ID, FEATURE_HOSTNAME, FEATURE_OSRELEASE,	FEATURE_VERSION,    FEATURE_ARCH,
	FEATURE_NRCPUS,	  FEATURE_CMDLINE,  FEATURE_EVENT_DESC, FEATURE_CLOCK_DATA,
};

void perf_bytes__put(struct perf_bytes *bytes, const void *data, size_t size)
{
	vec_reserve(bytes, bytes->count + size);
	if (size)
		memcpy(bytes->items + bytes->count, data, size);
	bytes->count += size;
}

void perf_bytes__string(struct perf_bytes *bytes, const char *text)
{
	size_t length = strnlen(text, MAX_STRING);

	perf_bytes__put(bytes, text, length);
	vec_extend(bytes, bytes->count + 8 - length % 8);
}

static void put_text(struct perf_bytes *bytes, const char *text)
{
	perf_bytes__u32(bytes, (strnlen(text, MAX_STRING) / 8 + 1) * 8);
	perf_bytes__string(bytes, text);
}

static void flush(struct perf_file *file, struct perf_bytes *bytes)
{
	if (bytes->count)
		fwrite_unlocked(bytes->items, 1, bytes->count, file->out);
	bytes->count = 0;
}

void perf_file__write(struct perf_file *file, uint32_t type, uint16_t misc)
{
	vec_extend(&file->body, (file->body.count + 7) & ~7UL);
	struct perf_event_header header = { type, misc, sizeof(header) + file->body.count };

	fwrite_unlocked(&header, sizeof(header), 1, file->out);
	flush(file, &file->body);
	file->data_size += header.size;
}

void perf_file__write_timed(struct perf_file *file, uint32_t type, uint16_t misc, int32_t pid,
			    int32_t tid, uint64_t time_ns)
{
	perf_bytes__u32(&file->body, pid);
	perf_bytes__u32(&file->body, tid);
	perf_bytes__u64(&file->body, time_ns);
	perf_bytes__u64(&file->body, 0); /* the CPU */
	perf_bytes__u64(&file->body, perf_file__id(0));
	perf_file__write(file, type, misc);
}

void perf_file__list_build_id(struct perf_file *file, unsigned int mode, const char *path,
			      const struct build_id *id)
{
	struct perf_bytes *body = &file->body;

	perf_bytes__u32(body, -1); /* the host */
	perf_bytes__put(body, id->bytes, PERF_BUILD_ID_SIZE);
	perf_bytes__u32(body, min_u64(id->size, PERF_BUILD_ID_SIZE));
	perf_bytes__string(body, path);
	perf_bytes__u32(body, 0);
	struct perf_event_header header = { RECORD_BUILD_ID, mode | MISC_BUILD_ID_SIZE,
					    sizeof(header) + body->count };

	if (file->is_pipe) {
		perf_file__write(file, header.type, header.misc);
		return;
	}
	perf_bytes__put(&file->build_ids, &header, sizeof(header));
	perf_bytes__put(&file->build_ids, body->items, body->count);
	body->count = 0;
}

/* Only an event's name is known here, and perf shows that name whatever the type is. */
static void put_attr(struct perf_bytes *bytes, const struct perf_file *file, uint32_t counter)
{
	const struct source_info *info = file->info;
	bool by_frequency =
		info->frequency_hz && source_info__counter(info, counter).weighing != WEIGH_SPANS;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = ATTR_SIZE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_freq = by_frequency ? info->frequency_hz : 1,
		.sample_type = EXPORTED_FIELDS & ~(file->is_flat ? PERF_SAMPLE_CALLCHAIN : 0),
		.freq = by_frequency,
		.mmap = !counter,
		.mmap2 = !counter,
		.comm = !counter,
		.sample_id_all = 1,
	};

	perf_bytes__put(bytes, &attr, ATTR_SIZE);
}

static void put_event_names(struct perf_bytes *bytes, const struct perf_file *file)
{
	const struct source_info *info = file->info;

	perf_bytes__u32(bytes, info->counter_count);
	perf_bytes__u32(bytes, ATTR_SIZE);
	for (uint32_t counter = 0; counter < info->counter_count; counter++) {
		put_attr(bytes, file, counter);
		perf_bytes__u32(bytes, 1);
		put_text(bytes, info->counters[counter]);
		perf_bytes__u64(bytes, perf_file__id(counter));
	}
}

/* Adds nothing if there is nothing to say. */
static void put_feature(struct perf_bytes *bytes, const struct perf_file *file,
			enum perf_feature feature)
{
	const struct source_info *info = file->info;

	if (feature == FEATURE_BUILD_ID) {
		perf_bytes__put(bytes, file->build_ids.items, file->build_ids.count);
	} else if (feature == FEATURE_HOSTNAME && info->hostname[0]) {
		put_text(bytes, info->hostname);
	} else if (feature == FEATURE_OSRELEASE && info->kernel_release[0]) {
		put_text(bytes, info->kernel_release);
	} else if (feature == FEATURE_VERSION) {
		put_text(bytes, EXPORTED_VERSION_PREFIX STRINGIFY(TRUESTACK_VERSION));
	} else if (feature == FEATURE_ARCH && strcmp(info->mapping_source, "perf")) {
		put_text(bytes, "x86_64");
	} else if (feature == FEATURE_NRCPUS && info->cpu_count) {
		perf_bytes__u32(bytes, info->cpu_count);
		perf_bytes__u32(bytes, info->cpu_count);
	} else if (feature == FEATURE_CMDLINE && info->target[0]) {
		perf_bytes__u32(bytes, 1);
		put_text(bytes, info->target);
	} else if (feature == FEATURE_EVENT_DESC) {
		put_event_names(bytes, file);
	} else if (feature == FEATURE_CLOCK_DATA && info->start_realtime_ns) {
		perf_bytes__u32(bytes, 1); /* the section's version */
		perf_bytes__u32(bytes, CLOCK_MONOTONIC);
		perf_bytes__u64(bytes, info->start_realtime_ns);
		perf_bytes__u64(bytes, info->start_ns);
	}
}

static void start_pipe(struct perf_file *file)
{
	struct perf_bytes *body = &file->body;

	perf_bytes__put(body, PERF_MAGIC, 8);
	perf_bytes__u64(body, PERF_PIPE_HEADER_SIZE);
	flush(file, body);
	for (uint32_t counter = 0; counter < file->info->counter_count; counter++) {
		put_attr(body, file, counter);
		perf_bytes__u64(body, perf_file__id(counter));
		perf_file__write(file, RECORD_ATTR, 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		perf_bytes__u64(body, features[i]);
		put_feature(body, file, features[i]);
		if (body->count > 8 && body->count < UINT16_MAX - 16)
			perf_file__write(file, RECORD_FEATURE, 0);
		body->count = 0;
	}
}

/* The header is followed by each event's id, and then by the events. */
static uint64_t data_offset(const struct perf_file *file)
{
	return PERF_FILE_HEADER_SIZE + file->info->counter_count * (8ULL + ATTR_SIZE + 16);
}

static void write_header(struct perf_file *file, uint64_t feature_bits)
{
	uint64_t count = file->info->counter_count, attrs = PERF_FILE_HEADER_SIZE + 8 * count;
	const uint64_t fields[] = { PERF_FILE_HEADER_SIZE,
				    ATTR_SIZE + 16,
				    attrs,
				    data_offset(file) - attrs,
				    data_offset(file),
				    file->data_size,
				    0,
				    0,
				    feature_bits,
				    0,
				    0,
				    0 };
	struct perf_bytes *bytes = &file->body;

	perf_bytes__put(bytes, PERF_MAGIC, 8);
	perf_bytes__put(bytes, fields, sizeof(fields));
	for (uint32_t counter = 0; counter < count; counter++)
		perf_bytes__u64(bytes, perf_file__id(counter));
	for (uint32_t counter = 0; counter < count; counter++) {
		put_attr(bytes, file, counter);
		perf_bytes__u64(bytes, PERF_FILE_HEADER_SIZE + 8ULL * counter);
		perf_bytes__u64(bytes, 8);
	}
	flush(file, bytes);
}

void perf_file__start(struct perf_file *file, FILE *out, const struct source_info *info,
		      bool is_flat)
{
	*file = (struct perf_file){ out, info, is_flat,
				    ftello(out) != 0 || fileno(out) < 0 ||
					    (fcntl(fileno(out), F_GETFL) & O_APPEND) };
	if (file->is_pipe)
		start_pipe(file);
	else
		write_header(file, 0);
}

static uint64_t write_features(struct perf_file *file)
{
	size_t ends[ARRAY_SIZE(features)], count = 0;
	struct perf_bytes sections = { 0 };
	uint64_t bits = 0;

	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		put_feature(&sections, file, features[i]);
		if (sections.count > (count ? ends[count - 1] : 0)) {
			ends[count++] = sections.count;
			bits |= 1ULL << features[i];
		}
	}
	for (size_t i = 0, start = 0; i < count; start = ends[i++]) {
		perf_bytes__u64(&file->body,
				data_offset(file) + file->data_size + 16 * count + start);
		perf_bytes__u64(&file->body, ends[i] - start);
	}
	flush(file, &file->body);
	flush(file, &sections);
	vec_free(&sections);
	return bits;
}

int perf_file__finish(struct perf_file *file)
{
	/* This also keeps the data from being empty, which marks a recording as unfinished. */
	perf_file__write(file, RECORD_FINISHED_ROUND, 0);
	if (file->is_pipe)
		return 0;
	uint64_t bits = write_features(file);

	if (!fseeko(file->out, 0, SEEK_SET)) {
		write_header(file, bits);
		if (!fseeko(file->out, 0, SEEK_END))
			return 0;
	}
	return ferror(file->out)
		       ? 0
		       : log_fail(-errno, "cannot finish the perf.data: %s", strerror(errno));
}

void perf_file__release(struct perf_file *file)
{
	vec_free(&file->body);
	vec_free(&file->build_ids);
}
