#include "capture/drain.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"

#define BATCH_SIZE MIB
/* Past this the thread waits, and the ring fills and counts what it drops. */
#define QUEUE_LIMIT (16 * MIB)
#define CROWDING_CHECK_NS (5 * NS_PER_MS)
#define SPARE_BATCHES 4
#define CALM_INTERVAL_NS (250 * NS_PER_MS)
#define CALM_AFTER_NS NS_PER_SEC
#define NICENESS (-10)

struct drain {
	struct producer *producer;
	struct files *files;
	struct probes *probes; /* may be NULL */
	struct ring_buffer *ring;
	int ready_fd, hurry_fd;
	pthread_t thread;
	bool started;
	/* The thread's own. */
	struct batch *filling;
	bool is_urgent, is_asleep;
	uint64_t sleep_ns, changed_ns;
	bool has_changes; /* records other than samples, since the last batch */
	uint64_t published_ns, skipped_runs, suspect_until_ns;
	/* Under the lock. */
	pthread_mutex_t lock;
	pthread_cond_t room;
	struct batch *first, **last, *spare;
	size_t queued_bytes, spare_count;
	atomic_bool stopping, may_slow;
};

static size_t stride(size_t record_size)
{
	return (offsetof(struct batch_record, header) + record_size + 7) & ~7ULL;
}

const struct batch_record *batch__next(const struct batch *batch, const struct batch_record *record)
{
	const char *start = (const char *)batch->bytes;
	const char *next = record ? (const char *)record + stride(record->size) : start;

	return next < start + batch->size ? (const struct batch_record *)next : NULL;
}

static bool wait_for_room(struct drain *drain)
{
	LOCKED(&drain->lock);
	uint64_t deadline_ns = monotonic_ns() + CROWDING_CHECK_NS;

	while (drain->queued_bytes >= QUEUE_LIMIT && !drain->stopping) {
		if (!wait_until(&drain->room, &drain->lock, deadline_ns))
			return false;
	}
	return true;
}

static struct batch *new_batch(struct drain *drain, size_t needed)
{
	/* One file's names are not worth the samples of every process. */
	while (!wait_for_room(drain)) {
		if (producer__ask(drain->producer, WIRE_QUERY_CROWDED, 0, 0, 0, 0) == WIRE_YES)
			files__end_long_wait(drain->files);
	}
	LOCKED(&drain->lock);
	size_t capacity = max_u64(needed, BATCH_SIZE);
	struct batch *batch = capacity == BATCH_SIZE ? drain->spare : NULL;

	if (batch) {
		drain->spare = batch->next;
		drain->spare_count--;
	} else {
		batch = xmalloc(sizeof(*batch) + capacity);
	}
	*batch = (struct batch){ .capacity = capacity };
	return batch;
}

/* The counters are read after the records, so they cover every loss that affects those. */
static void publish(struct drain *drain)
{
	struct batch *batch = MOVE(drain->filling) ?: new_batch(drain, 0);

	drain->is_urgent = false;
	batch->totals = producer__totals(drain->producer);
	if (batch->totals.losses[LOSS_EVENTS_SKIPPED] > drain->skipped_runs) {
		drain->skipped_runs = batch->totals.losses[LOSS_EVENTS_SKIPPED];
		producer__raise_epochs(drain->producer);
		drain->suspect_until_ns = monotonic_ns();
	}
	batch->suspect_until_ns = drain->suspect_until_ns;
	batch->time_ns = drain->published_ns = monotonic_ns();
	if (drain->has_changes)
		drain->changed_ns = drain->published_ns;
	drain->has_changes = false;
	LOCKED(&drain->lock);

	/* A queue of nearly empty batches must not count as full. */
	if (drain->first && batch->size < BATCH_SIZE / 2) {
		batch->capacity = batch->size;
		batch = xreallocarray(batch, 1, sizeof(*batch) + batch->size);
	}
	*drain->last = batch;
	drain->last = &batch->next;
	drain->queued_bytes += sizeof(*batch) + batch->capacity;
	eventfd_write(drain->ready_fd, 1);
}

static int copy_record(void *context, void *bytes, size_t size)
{
	struct drain *drain = context;
	const struct wire_header *header = bytes;

	if (drain->probes)
		probes__note(drain->probes, header);
	if (drain->filling && drain->filling->size + stride(size) > drain->filling->capacity)
		publish(drain);
	if (!drain->filling)
		drain->filling = new_batch(drain, stride(size));
	struct batch_record *record =
		(void *)((char *)drain->filling->bytes + drain->filling->size);

	record->binary = header->kind == WIRE_MMAP ? files__get(drain->files, bytes, size) : NULL;
	drain->has_changes |= header->kind != WIRE_SAMPLE;
	drain->is_urgent |= header->flags & WIRE_URGENT;
	record->size = size;
	memcpy((char *)record + offsetof(struct batch_record, header), bytes, size);
	drain->filling->size += stride(size);
	return 0;
}

/* Waking two threads costs more than several samples do. */
static uint64_t interval_ns(const struct drain *drain)
{
	if (drain->is_asleep)
		return drain->sleep_ns;
	return drain->may_slow && !drain->has_changes &&
			       drain->published_ns > drain->changed_ns + CALM_AFTER_NS
		       ? CALM_INTERVAL_NS
		       : DRAIN_INTERVAL_MS * NS_PER_MS;
}

static void set_asleep(struct drain *drain, bool is_asleep)
{
	if (is_asleep == drain->is_asleep)
		return;
	producer__wake_reader(drain->producer, is_asleep);
	/* A record may have come just before. */
	drain->is_asleep = is_asleep && !ring_buffer__consume(drain->ring);
	if (is_asleep != drain->is_asleep)
		producer__wake_reader(drain->producer, false);
}

static void *run(void *context)
{
	struct drain *drain = context;
	/* Through epoll: a plain poll of the ring returns at once whenever it holds anything. */
	struct pollfd fds[] = { { ring_buffer__epoll_fd(drain->ring), POLLIN },
				{ drain->hurry_fd, POLLIN } };

	/* If allowed. The thread that opens files inherits this: both race with short processes. */
	setpriority(PRIO_PROCESS, 0, NICENESS);
	for (bool last = false; !last;) {
		uint64_t due_ns = drain->published_ns + interval_ns(drain), now = monotonic_ns();
		eventfd_t ignored;

		poll(fds, ARRAY_SIZE(fds), due_ns > now ? (due_ns - now) / NS_PER_MS + 1 : 0);
		bool hurried = fds[1].revents && !eventfd_read(drain->hurry_fd, &ignored);

		last = drain->stopping;
		bool is_idle = !ring_buffer__consume(drain->ring) && !drain->filling;

		if (last || hurried || drain->is_urgent || drain->is_asleep ||
		    monotonic_ns() >= due_ns) {
			publish(drain);
			set_asleep(drain, is_idle && drain->sleep_ns);
		}
	}
	return NULL;
}

int drain__new(struct producer *producer, struct files *files, struct probes *probes,
	       uint64_t sleep_ns, struct drain **out)
{
	struct drain *drain = xcalloc(1, sizeof(*drain));

	drain->producer = producer;
	drain->files = files;
	drain->probes = probes;
	drain->sleep_ns = sleep_ns;
	drain->last = &drain->first;
	drain->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	drain->hurry_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	drain->ring = ring_buffer__new(producer__ring_fd(producer), copy_record, drain, NULL);
	int err = drain->ready_fd < 0 || drain->hurry_fd < 0 || !drain->ring
			  ? -errno
			  : thread_start(&drain->thread, run, drain);

	if (err) {
		drain__free(drain);
		return log_fail(err, "cannot read the ring buffer: %s", strerror(-err));
	}
	drain->started = true;
	*out = drain;
	return 0;
}

void drain__allow_slowing(struct drain *drain, bool is_allowed)
{
	drain->may_slow = is_allowed;
}

void drain__hurry(struct drain *drain)
{
	eventfd_write(drain->hurry_fd, 1);
}

void drain__stop(struct drain *drain)
{
	if (!drain->started)
		return;
	pthread_mutex_lock(&drain->lock);
	drain->stopping = true;
	pthread_cond_signal(&drain->room);
	pthread_mutex_unlock(&drain->lock);
	drain__hurry(drain);
	pthread_join(drain->thread, NULL);
	drain->started = false;
}

void drain__free(struct drain *drain)
{
	if (!drain)
		return;
	drain__stop(drain);
	for (struct batch *batch; (batch = drain__take(drain));)
		drain__recycle(drain, batch);
	for (struct batch *batch; (batch = drain->spare); free(batch))
		drain->spare = batch->next;
	ring_buffer__free(drain->ring);
	close_auto(&drain->ready_fd);
	close_auto(&drain->hurry_fd);
	free(drain);
}

int drain__fd(const struct drain *drain)
{
	return drain->ready_fd;
}

struct batch *drain__take(struct drain *drain)
{
	LOCKED(&drain->lock);
	struct batch *batch = drain->first;
	eventfd_t ignored;

	if (!batch)
		return NULL;
	drain->first = batch->next;
	drain->queued_bytes -= sizeof(*batch) + batch->capacity;
	if (!drain->first) {
		drain->last = &drain->first;
		eventfd_read(drain->ready_fd, &ignored);
	}
	pthread_cond_signal(&drain->room);
	return batch;
}

struct batch *drain__peek(struct drain *drain, const struct batch *batch)
{
	LOCKED(&drain->lock);

	return batch ? batch->next : drain->first;
}

void drain__recycle(struct drain *drain, struct batch *batch)
{
	for (const struct batch_record *record = NULL; (record = batch__next(batch, record));)
		binary__put(record->binary);
	LOCKED(&drain->lock);

	if (batch->capacity != BATCH_SIZE || drain->spare_count == SPARE_BATCHES) {
		free(batch);
		return;
	}
	batch->next = drain->spare;
	drain->spare = batch;
	drain->spare_count++;
}
