/* bytes (feed) -> records (records) -> records in order of time (order) -> events (replay) */
#include "perfdata/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "perfdata/folder.h"
#include "perfdata/order.h"
#include "perfdata/records.h"
#include "perfdata/replay.h"

struct perfdata {
	struct source source;
	struct source_info info;
	struct read_outcome outcome;
	struct finder *finder;
	int spool; /* a copy of a file that came through a pipe, or -1 */
	struct damage damage;
	struct perf_header header;
	struct records records;
	struct folder *folder; /* if the records are in several files */
	struct order order;
	bool timed; /* a record with a time has been queued */
	bool at_end;
};

bool perfdata__recognises(const struct opened_file *file)
{
	return !memcmp(file->head, PERF_MAGIC, 8) || !memcmp(file->head, PERF_MAGIC_OLD, 8) ||
	       !memcmp(file->head, PERF_MAGIC_SWAPPED, 8);
}

static void queue(struct perfdata *self, struct perf_record *record)
{
	const struct attrs *attrs = &self->header.attrs;

	if (record->type == RECORD_GAP)
		record->time_ns = max_u64(self->order.latest_ns, self->order.previous_latest_ns);
	else
		record->time_ns = attrs__time_of(attrs, record);
	/* If only samples have a time, the file's order is all that relates them to the rest. */
	self->order.keeps_order = attrs->all.count && !attrs->all.items->perf.sample_id_all;
	self->timed |= record->time_ns != 0;
	order__add(&self->order, record);
}

/* The first round runs on to the first record with a time, so that the start is known. */
static void read_round(struct perfdata *self)
{
	struct perf_record record;

	while (!order__is_full(&self->order)) {
		if (self->folder ? !folder__next(self->folder, &record)
				 : !records__next(&self->records, &record)) {
			self->at_end = true;
			break;
		}
		if (record.type == RECORD_FINISHED_ROUND && self->timed)
			break;
		if (record.type <= RECORD_LAST_OF_KERNEL)
			queue(self, &record);
		else if (record_type__is_known(record.type))
			perf_header__take(&self->header, &record, &self->damage);
		else
			self->outcome.unknown_records++;
	}
	order__end_round(&self->order, self->at_end);
}

static int read_error(const struct perfdata *self, int err)
{
	return log_fail(err, "cannot read %s at byte %" PRIu64 ": %s", self->damage.name,
			self->records.file.offset, strerror(-err));
}

static int run(struct source *source, struct catalog *catalog, struct sink *sink)
{
	struct perfdata *self = container_of(source, struct perfdata, source);
	AUTO(replay__free)
	struct replay *replay = replay__new(
		&(struct replay_context){ &self->header, self->finder, &self->damage,
					  &self->outcome, catalog, sink, self->info.start_ns });
	struct perf_record record;
	int err = 0;

	for (;; read_round(self)) {
		while (!err && order__next(&self->order, &record))
			err = replay__take(replay, &record);
		if (err || self->at_end)
			break;
	}
	err = err ?: replay__finish(replay);
	if (err)
		return err;
	damage__summarize(&self->damage);
	folder__close(MOVE(self->folder));
	self->outcome.damaged_chunks = self->damage.count;
	self->outcome.finished = !self->header.unfinished && !self->records.cut;
	if (self->outcome.unknown_records)
		log_warning("%s: skipped %" PRIu64 " records of unknown types", self->damage.name,
			    self->outcome.unknown_records);
	return self->records.file.error ? read_error(self, self->records.file.error) : 0;
}

static void perfdata__free(struct perfdata *self)
{
	folder__close(self->folder);
	close_auto(&self->spool);
	perf_header__release(&self->header);
	records__release(&self->records);
	order__release(&self->order);
	free(self);
}
DEFINE_AUTO(perfdata__free, struct perfdata)

static void release(struct source *source)
{
	perfdata__free(container_of(source, struct perfdata, source));
}

static void start_feed(struct perfdata *self, const struct opened_file *file)
{
	struct feed *feed = &self->records.file;
	off_t at = lseek(file->fd, 0, SEEK_CUR);
	struct stat status;

	*feed = (struct feed){ .fd = file->fd, .limit = UINT64_MAX };
	if (at >= (off_t)file->head_size && !fstat(file->fd, &status) && S_ISREG(status.st_mode)) {
		feed->seekable = true;
		feed->offset = at - file->head_size;
		feed->limit = max_u64(status.st_size, at);
		self->header.written_ns =
			status.st_mtim.tv_sec * NS_PER_SEC + status.st_mtim.tv_nsec;
	}
	memcpy(feed__room(feed, file->head_size), file->head, file->head_size);
	feed->buffer.count = file->head_size;
}

/* Build-ids and the events' names follow the data, so a file cannot be read as it arrives. */
static int make_seekable(struct perfdata *self)
{
	struct feed *feed = &self->records.file;

	self->spool = feed__spool(feed);
	if (self->spool < 0)
		return log_fail(
			self->spool,
			"cannot copy %s to a temporary file: %s; set TMPDIR, or name the file with -i",
			self->damage.name, strerror(-self->spool));
	uint64_t size = feed->offset;

	feed__release(feed);
	*feed = (struct feed){ .fd = self->spool, .seekable = true, .limit = size };
	return 0;
}

static int read_header(struct perfdata *self)
{
	struct feed *feed = &self->records.file;

	feed__want(feed, PERF_PIPE_HEADER_SIZE);
	if (feed->error)
		return read_error(self, feed->error);
	struct cursor c = cursor__over(feed__bytes(feed), feed__size(feed));
	bool swapped = !memcmp(cursor__take(&c, 8), PERF_MAGIC_SWAPPED, 8);
	uint64_t size = cursor__u64(&c);

	if (swapped || (size && !(size << 8)))
		return log_fail(
			-EOPNOTSUPP,
			"%s is from a big-endian machine, which is not supported; use `perf report`",
			self->damage.name);
	if (size == PERF_PIPE_HEADER_SIZE && !c.overrun) {
		feed__drop(feed, PERF_PIPE_HEADER_SIZE);
		return 0;
	}
	return (feed->seekable ? 0 : make_seekable(self))
		       ?: perf_header__read(&self->header, feed, &self->damage);
}

static void describe(struct perfdata *self)
{
	const struct perf_header *header = &self->header;
	struct source_info *info = &self->info;

	*info = (struct source_info){
		.event_types = 1U << EVENT_FORK | 1U << EVENT_EXEC | 1U << EVENT_COMM |
			       1U << EVENT_MMAP | 1U << EVENT_EXIT | 1U << EVENT_LOST |
			       1U << EVENT_SAMPLE,
		.cpu_count = header->cpu_count,
		.start_ns = order__earliest_ns(&self->order),
		.hostname = header->hostname ?: "",
		.kernel_release = header->release ?: "",
		.mapping_source = "perf",
		.target = header->cmdline ?: "",
	};
	if (header->realtime_ns)
		info->start_realtime_ns = header->realtime_ns + (info->start_ns - header->clock_ns);
	self->outcome.end_ns = info->start_ns;
	attrs__describe(&self->header.attrs, info);
}

int perfdata__open(const struct opened_file *file, struct finder *finder, struct source **out)
{
	AUTO(perfdata__free) struct perfdata *self = xcalloc(1, sizeof(*self));

	self->source = (struct source){ &self->info, &self->outcome, run, release };
	self->finder = finder;
	self->spool = -1;
	self->damage.name = file->name;
	self->records.damage = &self->damage;
	start_feed(self, file);
	int err = read_header(self);

	if (!err && self->header.has_siblings)
		err = folder__open(file->name, &self->records, &self->header.attrs, &self->folder);
	if (err)
		return err;
	read_round(self);
	describe(self);
	*out = &MOVE(self)->source;
	return 0;
}
