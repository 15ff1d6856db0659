#include "fleet/intervals.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "model/restate.h"
#include "recording/writer.h"

#define FLUSH_INTERVAL_NS NS_PER_SEC
#define SWEEP_INTERVAL_NS NS_PER_SEC
/* How long an interval's last events may take to arrive. */
#define GRACE_NS (250 * NS_PER_MS)
/* Left free for the health file and the marks. */
#define SMALL_FILES_SIZE (6 * KIB)
/* The sender reads a whole interval into memory, so these bound what that takes. */
#define SENT_CATALOG_SIZE (2 * MIB)
#define SENT_SAMPLES 30000

struct intervals {
	struct sink sink;
	const struct interval_options *options;
	const struct spool *spool;
	const struct catalog *catalog;
	struct source_info info; /* of the current interval */
	struct tasks *tasks;
	uint64_t span_counters;
	struct interval_counts counts;
	uint64_t finished_bytes, largest_flush;
	bool heard_since_tick, warned_of_size;

	struct stem stem;
	int fd;
	struct writer *writer; /* NULL after a failure */
	uint64_t end_ns, flushed_ns, swept_ns, latest_ns;
	uint64_t restated_size, flushed_size, samples, unflushed_samples;
	/* What a reader must be told is lost if nothing more reaches the current file. */
	uint64_t unflushed[LOSS_COUNT];
};

/* Keeps room for the next flush too, so that the folder is within its bound at every moment. */
static void make_room(struct intervals *self, bool recount)
{
	uint64_t most = self->options->max_bytes;
	uint64_t needed = self->flushed_size + self->largest_flush + SMALL_FILES_SIZE;
	uint64_t room = most - min_u64(most, needed);

	if (recount || self->finished_bytes > room) {
		struct trimmed trimmed = spool__trim(self->spool, room);

		self->finished_bytes = trimmed.bytes_left;
		self->counts.removed += trimmed.removed;
		self->counts.removed_unsent += trimmed.removed_unsent;
	}
	self->counts.bytes = self->finished_bytes + self->flushed_size;
	if (self->counts.bytes > most && !self->warned_of_size) {
		self->warned_of_size = true;
		log_warning("the two newest recordings alone take %s; raise --max-size",
			    format_size(self->counts.bytes).text);
	}
}

/* Gives the file its final name. After a failure, what reached the disk can still be read. */
static void release_file(struct intervals *self, bool failed)
{
	bool is_empty = failed && !self->flushed_size;

	writer__free(MOVE(self->writer));
	if (self->fd >= 0) {
		close(move_fd(&self->fd));
		if (is_empty)
			spool__remove(self->spool, &self->stem, SUFFIX_OPEN);
		else if (spool__rename(self->spool, &self->stem, SUFFIX_OPEN, SUFFIX_FINISHED))
			failed = is_empty = true;
		if (is_empty)
			spool__remove(self->spool, &self->stem, SUFFIX_UNSENT);
	}
	self->counts.finished += !failed;
	self->counts.failed += failed;
	self->counts.unwritten_samples += failed ? self->unflushed_samples : 0;
	self->unflushed_samples = self->flushed_size = 0;
	if (!failed)
		memset(self->unflushed, 0, sizeof(self->unflushed));
	make_room(self, true);
}

static void note_flush(struct intervals *self)
{
	uint64_t size = writer__size(self->writer);

	self->largest_flush = max_u64(self->largest_flush, size - self->flushed_size);
	self->flushed_size = size;
	self->unflushed_samples = 0;
	memset(self->unflushed, 0, sizeof(self->unflushed));
	make_room(self, false);
}

static int flush(struct intervals *self)
{
	int err = writer__flush(self->writer);

	if (!err)
		note_flush(self);
	return err;
}

/* The mark comes first, so that no crash leaves a recording that is never pushed. */
static int create_file(struct intervals *self)
{
	uint64_t name_ns = self->info.start_realtime_ns;

	do {
		self->stem = stem__of(name_ns, self->info.hostname);
		name_ns += NS_PER_MS;
	} while (spool__size(self->spool, &self->stem, SUFFIX_FINISHED) >= 0);
	if (self->options->are_sent) {
		AUTO(close) int mark = spool__create(self->spool, &self->stem, SUFFIX_UNSENT);

		if (mark < 0)
			return mark;
	}
	self->fd = spool__create(self->spool, &self->stem, SUFFIX_OPEN);
	if (self->fd < 0)
		spool__remove(self->spool, &self->stem, SUFFIX_UNSENT);
	return self->fd < 0 ? self->fd : 0;
}

static int write_earlier_losses(struct intervals *self, uint64_t time_ns)
{
	struct sink *file = writer__sink(self->writer);
	int err = 0;

	for (int loss = 0; !err && loss < LOSS_COUNT; loss++) {
		struct event lost = { .type = EVENT_LOST,
				      .time_ns = time_ns,
				      .counted = { .count = self->unflushed[loss], .loss = loss } };

		err = lost.counted.count ? file->event(file, &lost) : 0;
	}
	return err;
}

static int open_interval(struct intervals *self, uint64_t start_ns)
{
	self->info.start_ns = self->flushed_ns = start_ns;
	self->samples = 0;
	self->info.start_realtime_ns = realtime_ns() - (monotonic_ns() - start_ns);
	int err = create_file(self);
	AUTO(free) char *path = spool__path(self->spool, &self->stem, SUFFIX_OPEN);

	err = err ?: writer__new(self->fd, path, &self->info, self->catalog, &self->writer);
	err = err ?: tasks__restate(self->tasks, start_ns, writer__sink(self->writer));
	err = err ?: write_earlier_losses(self, start_ns) ?: flush(self);
	self->restated_size = self->flushed_size;
	if (err)
		release_file(self, true);
	return err;
}

static void finish_interval(struct intervals *self, uint64_t end_ns)
{
	if (!self->writer)
		return;
	int err = writer__finish(self->writer, end_ns);

	if (!err && fdatasync(self->fd))
		err = log_fail(-errno, "cannot write %s%s: %m", self->stem.text, SUFFIX_OPEN);
	release_file(self, err);
}

void intervals__finish(struct intervals *self, uint64_t end_ns)
{
	finish_interval(self, end_ns);
	/* The last chance to tell the folder's readers of a failure. */
	if (self->unflushed[LOSS_SAMPLES_UNWRITTEN] && !open_interval(self, end_ns))
		finish_interval(self, end_ns);
}

/* Intervals in which nothing happened before `now_ns`, as when we were stopped, are not made up. */
static void turn_over(struct intervals *self, uint64_t now_ns)
{
	uint64_t length_ns = self->options->length_ns;
	uint64_t seam_ns = now_ns - (now_ns - self->end_ns) % length_ns;

	finish_interval(self, seam_ns);
	self->end_ns = seam_ns + length_ns;
	open_interval(self, seam_ns);
}

static void count_unflushed(struct intervals *self, const struct event *event)
{
	bool is_sample =
		event->type == EVENT_SAMPLE && !(self->span_counters >> event->sample.counter & 1);

	if (event->type == EVENT_SAMPLE)
		self->unflushed[is_sample ? LOSS_SAMPLES_UNWRITTEN : LOSS_WAITS]++;
	else if (event->type == EVENT_LOST)
		self->unflushed[event->counted.loss] += event->counted.count;
	*(self->writer ? &self->unflushed_samples : &self->counts.unwritten_samples) += is_sample;
}

/* The writer also flushes by itself, before or after it takes an event. */
static void write_event(struct intervals *self, const struct event *event)
{
	struct sink *file = writer__sink(self->writer);
	uint64_t earlier = writer__pending(self->writer);
	int err = file->event(file, event);

	if (writer__pending(self->writer) <= earlier)
		note_flush(self);
	if (writer__pending(self->writer))
		count_unflushed(self, event);
	if (err)
		release_file(self, true);
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct intervals *self = container_of(sink, struct intervals, sink);

	if (event->time_ns >= self->end_ns)
		turn_over(self, event->time_ns);
	self->heard_since_tick = true;
	self->latest_ns = max_u64(self->latest_ns, event->time_ns);
	if (event->type == EVENT_SAMPLE)
		self->samples++;
	else
		tasks__apply(self->tasks, event);
	if (self->writer)
		write_event(self, event);
	else
		count_unflushed(self, event);
	return 0;
}

/* Only finished recordings can be removed, so none may take much of the folder. */
static bool is_too_large(const struct intervals *self)
{
	return self->flushed_size > max_u64(self->options->max_bytes / 4, 2 * self->restated_size);
}

static bool is_too_large_to_send(const struct intervals *self)
{
	return self->options->are_sent &&
	       (self->samples > SENT_SAMPLES || catalog__memory(self->catalog) > SENT_CATALOG_SIZE);
}

void intervals__tick(struct intervals *self, uint64_t now_ns)
{
	if (!self->heard_since_tick && now_ns >= self->end_ns + GRACE_NS)
		turn_over(self, now_ns - GRACE_NS);
	self->heard_since_tick = false;
	if (now_ns >= self->swept_ns + SWEEP_INTERVAL_NS) {
		tasks__sweep(self->tasks, self->swept_ns);
		self->swept_ns = now_ns;
	}
	if (!self->writer || now_ns < self->flushed_ns + FLUSH_INTERVAL_NS)
		return;
	self->flushed_ns = now_ns;
	if (flush(self)) {
		release_file(self, true);
	} else if ((is_too_large(self) || is_too_large_to_send(self)) &&
		   self->latest_ns > self->info.start_ns) {
		finish_interval(self, self->latest_ns);
		open_interval(self, self->latest_ns);
	}
}

int intervals__new(const struct interval_options *options, const struct spool *spool,
		   const struct source_info *info, const struct catalog *catalog,
		   struct intervals **out)
{
	AUTO(intervals__free) struct intervals *self = xmalloc(sizeof(*self));

	*self = (struct intervals){ .sink.event = on_event,
				    .options = options,
				    .spool = spool,
				    .catalog = catalog,
				    .info = *info,
				    .tasks = tasks__new(
					    (struct tasks_options){ .with_mappings = true }),
				    .span_counters = source_info__counters(info, COUNTER_BLOCKED) |
						     source_info__counters(info, COUNTER_QUEUED) |
						     source_info__counters(info, COUNTER_WAKER),
				    .fd = -1,
				    .end_ns = info->start_ns + options->length_ns };
	make_room(self, true);
	int err = open_interval(self, info->start_ns);

	if (err)
		return err;
	*out = MOVE(self);
	return 0;
}

void intervals__free(struct intervals *self)
{
	if (!self)
		return;
	writer__free(self->writer);
	close_auto(&self->fd);
	tasks__free(self->tasks);
	free(self);
}

struct sink *intervals__sink(struct intervals *self)
{
	return &self->sink;
}

const struct interval_counts *intervals__counts(const struct intervals *self)
{
	return &self->counts;
}

uint64_t intervals__end_ns(const struct intervals *self)
{
	return self->end_ns;
}
