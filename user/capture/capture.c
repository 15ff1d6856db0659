#include "capture/capture.h"

#include <poll.h>
#include <sys/utsname.h>

#include "capture/counters.h"
#include "capture/drain.h"
#include "capture/long_waits.h"
#include "capture/sampler.h"
#include "capture/samples.h"
#include "capture/scope.h"
#include "capture/snapshot.h"
#include "capture/support.h"
#include "system/io.h"
#include "capture/text_watch.h"
#include "capture/waits.h"

#define TEND_INTERVAL_NS (250 * NS_PER_MS)
#define REPAIR_INTERVAL_NS NS_PER_SEC
#define SNAPSHOT_PATIENCE_NS (2 * NS_PER_SEC)
/* The default ring holds about a second of samples of this size. */
#define TYPICAL_SAMPLE_SIZE (4 * KIB)

struct capture {
	const struct capture_options *options;
	struct source_info info;
	struct utsname system;
	struct tracker_hooks hooks;
	struct cgroups *cgroups;
	struct scope *scope;
	struct producer *producer;
	struct sampler *sampler;
	struct pool *file_pool, *snapshot_pool;
	struct files *files;
	struct drain *drain;
	struct tracker *tracker;
	struct kernel_hooks kernel_hooks;
	struct text_watch *text_watch;
	struct kernel_symbolizer *kernel;
	struct samples *samples;
	struct waits *waits;
	struct long_waits long_waits;
	struct producer_totals told; /* what the sink has heard of */
	uint64_t delivered_ns, tended_ns, repaired_ns;
	bool needs_repair, stopped;
};

static void read_again(struct tracker_hooks *hooks, int32_t pid)
{
	struct capture *capture = container_of(hooks, struct capture, hooks);

	if (!capture->stopped)
		snapshot__request(capture->snapshot_pool, capture->producer, pid, NULL);
}

static void refresh_kernel_text(struct kernel_hooks *hooks)
{
	struct capture *capture = container_of(hooks, struct capture, kernel_hooks);

	text_watch__poll(capture->text_watch);
	producer__tell_modules(capture->producer, hooks->text);
}

static uint32_t ring_size(const struct capture *capture)
{
	const struct capture_options *options = capture->options;
	uint64_t a_second =
		TYPICAL_SAMPLE_SIZE * options->frequency_hz * scope__cpu_count(capture->scope);
	uint64_t wanted = options->ring_size ?: min_u64(max_u64(a_second, 8 * MIB), 256 * MIB);
	uint32_t size = MIN_RING_SIZE;

	while (size < wanted)
		size *= 2;
	return size;
}

static int start_producer(struct capture *capture)
{
	const struct capture_options *options = capture->options;
	struct producer_options settings = { .ring_size = ring_size(capture),
					     .wait_hz =
						     options->off_cpu ? options->frequency_hz : 0,
					     .mappings = options->mappings };

	/* A sample that could never fit is better cut than dropped. */
	settings.stack_limit = min_u64(options->stack_limit, settings.ring_size / 4) & ~7ULL;
	settings.frequency_hz = options->frequency_hz;
	if (options->counter)
		settings.counter = counter__kind(options->counter);
	scope__configure(capture->scope, &settings);
	int err = producer__new(&settings, &capture->producer);

	if (err || !options->counter)
		return err;
	return sampler__new(options, capture->producer, settings.cpu_slots, &capture->sampler);
}

static void describe(struct capture *capture)
{
	const struct capture_options *options = capture->options;
	bool fentry = producer__mappings(capture->producer) == MAPPINGS_FENTRY;

	uname(&capture->system);
	capture->info = (struct source_info){
		.event_types = (1U << EVENT_TYPE_COUNT) - 1,
		.frequency_hz = options->frequency_hz,
		.cpu_count = scope__cpu_count(capture->scope),
		.start_ns = monotonic_ns(),
		.start_realtime_ns = realtime_ns(),
		.counters = { options->counter, OFF_CPU_COUNTER },
		.counter_count = options->counter ? 1 + options->off_cpu : 0,
		.hostname = capture->system.nodename,
		.kernel_release = capture->system.release,
		.mapping_source = fentry ? "fentry" : "tracepoints",
		.target = "",
	};
}

int capture__new(const struct capture_options *options, struct catalog *catalog,
		 struct capture **out)
{
	int err = support__check();

	if (err)
		return err;
	AUTO(capture__free) struct capture *capture = xcalloc(1, sizeof(*capture));

	capture->options = options;
	capture->hooks.read_again = read_again;
	capture->cgroups = cgroups__new();
	err = scope__new(&options->target, capture->cgroups, &capture->scope);
	if (err)
		return err;
	raise_descriptor_limit(); /* one is held for every mapped file */
	capture->tracker = tracker__new(&capture->hooks);
	if (options->counter) {
		capture->kernel_hooks =
			(struct kernel_hooks){ kernel_text__new(), refresh_kernel_text };
		capture->text_watch = text_watch__new(capture->kernel_hooks.text);
		capture->kernel = kernel_symbolizer__new(catalog, &capture->kernel_hooks);
		capture->samples =
			samples__new(catalog, capture->tracker, capture->cgroups, capture->kernel);
		capture->file_pool = pool__new();
	}
	if (options->off_cpu)
		capture->waits = waits__new(capture->samples, capture->kernel,
					    tracker__model(capture->tracker));
	err = start_producer(capture);
	if (err)
		return err;
	if (capture->kernel)
		kernel_symbolizer__watching(capture->kernel);
	capture->snapshot_pool = pool__new();
	capture->files = files__new(capture->producer, capture->file_pool);
	if (options->save_files)
		files__start_saving(capture->files);
	err = drain__new(capture->producer, capture->files, &capture->drain);
	if (err)
		return err;
	describe(capture);
	*out = MOVE(capture);
	return 0;
}

void capture__free(struct capture *capture)
{
	if (!capture)
		return;
	sampler__free(capture->sampler);
	if (capture->producer)
		producer__detach(capture->producer);
	bool snapshots_ended = pool__free(capture->snapshot_pool);

	drain__free(capture->drain);
	waits__free(capture->waits);
	samples__free(capture->samples);
	kernel_symbolizer__free(capture->kernel);
	text_watch__free(capture->text_watch);
	kernel_text__free(capture->kernel_hooks.text);
	tracker__free(capture->tracker);
	files__finish_saving(capture->files);
	if (pool__free(capture->file_pool) && snapshots_ended) {
		files__free(capture->files);
		producer__free(capture->producer);
	}
	scope__free(capture->scope);
	cgroups__free(capture->cgroups);
	free(capture);
}

struct source_info *capture__info(struct capture *capture)
{
	return &capture->info;
}

struct jit *capture__jit(struct capture *capture)
{
	return samples__jit(capture->samples);
}

int capture__fd(const struct capture *capture)
{
	return drain__fd(capture->drain);
}

static void emit_count(struct capture *capture, enum event_type type, enum loss loss,
		       uint64_t count)
{
	if (count)
		tracker__emit(capture->tracker, &(struct event){ .type = type,
								 .time_ns = capture->delivered_ns,
								 .counted = { count, loss } });
}

static void emit_counts(struct capture *capture, const struct producer_totals *totals)
{
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
		uint64_t count = totals->losses[loss] - capture->told.losses[loss];

		emit_count(capture, EVENT_LOST, loss, count);
		capture->needs_repair |=
			count && (loss == LOSS_EVENTS || loss == LOSS_EVENTS_SKIPPED);
	}
	emit_count(capture, EVENT_IDLE, 0, totals->idle - capture->told.idle);
	capture->told = *totals;
}

static bool deliver_batch(struct capture *capture)
{
	struct batch *batch = drain__take(capture->drain);

	if (!batch)
		return false;
	if (capture->kernel)
		refresh_kernel_text(&capture->kernel_hooks);
	tracker__distrust(capture->tracker, capture->delivered_ns, batch->suspect_until_ns);
	for (const struct batch_record *record = NULL; (record = batch__next(batch, record));) {
		const struct wire_header *header = &record->header;

		if (header->kind == WIRE_WAIT || (header->flags & WIRE_OFF_CPU))
			waits__record(capture->waits, header);
		else if (header->kind == WIRE_SAMPLE)
			samples__record(capture->samples, (const void *)header);
		else
			tracker__record(capture->tracker, header, record->size, record->binary);
	}
	capture->delivered_ns = batch->time_ns;
	emit_counts(capture, &batch->totals);
	drain__recycle(capture->drain, batch);
	return true;
}

static void repair_process(const struct process *process, void *context)
{
	AUTO(idlist__release) struct idlist tids = { 0 };
	struct capture *capture = context;

	for (const struct thread *thread = process->threads; thread; thread = thread->next)
		vec_push(&tids, thread->tid);
	snapshot__request(capture->snapshot_pool, capture->producer, process->pid, &tids);
}

static void tend(struct capture *capture, uint64_t now)
{
	capture->tended_ns = now;
	files__tend(capture->files);
	if (capture->sampler) {
		sampler__tend(capture->sampler);
		jit__tend(capture__jit(capture), tracker__model(capture->tracker));
		text_watch__tend(capture->text_watch);
	}
	if (capture->waits)
		waits__tend(capture->waits);
	/* A process that runs shows its losses. One that has exited or sleeps does not. */
	if (capture->needs_repair && now - capture->repaired_ns > REPAIR_INTERVAL_NS &&
	    pool__is_settled(capture->snapshot_pool, SNAPSHOT_PATIENCE_NS)) {
		capture->needs_repair = false;
		capture->repaired_ns = now;
		model__for_each_process(tracker__model(capture->tracker), repair_process, capture);
	}
}

/* The first pass claims every wait that is under way, and the second charges them. */
static void stop_waits(struct capture *capture)
{
	uint64_t deadline_ns = monotonic_ns() + SNAPSHOT_PATIENCE_NS;

	long_waits__search_last(&capture->long_waits);
	while (!pool__is_settled(capture->snapshot_pool, SNAPSHOT_PATIENCE_NS) &&
	       monotonic_ns() < deadline_ns) {
		if (!deliver_batch(capture))
			poll(NULL, 0, 1);
	}
	long_waits__search_last(&capture->long_waits);
}

int capture__deliver(struct capture *capture)
{
	deliver_batch(capture);
	uint64_t now = monotonic_ns();

	pool__tend(capture->snapshot_pool);
	if (capture->file_pool)
		pool__tend(capture->file_pool);
	if (now - capture->tended_ns > TEND_INTERVAL_NS)
		tend(capture, now);
	long_waits__tend(&capture->long_waits, now);
	return tracker__error(capture->tracker);
}

/* Delivers everything that is in the ring now. */
static int catch_up(struct capture *capture)
{
	struct pollfd ready = { capture__fd(capture), POLLIN };
	int err = 0;

	/* The first batch may have been under way; the second was begun after this call. */
	for (int round = 0; round < 2; round++) {
		uint64_t now = monotonic_ns();

		drain__hurry(capture->drain);
		while (!err && capture->delivered_ns < now) {
			poll(&ready, 1, DRAIN_INTERVAL_MS);
			err = capture__deliver(capture);
		}
	}
	return err;
}

/* Delivers all that the pool's jobs have found. */
static int wait_for(struct capture *capture, struct pool *pool, uint64_t deadline_ns)
{
	for (;; poll(NULL, 0, 1)) {
		bool settled = pool__is_settled(pool, SNAPSHOT_PATIENCE_NS) ||
			       monotonic_ns() > deadline_ns;
		int err = catch_up(capture);

		if (err || settled)
			return err;
	}
}

int capture__start(struct capture *capture, struct sink *sink)
{
	AUTO(idlist__release) struct idlist pids = { 0 };
	int err = scope__mark(capture->scope, capture->producer, &pids);

	capture->hooks.sink = sink;
	if (err)
		return err;
	vec_for_each(pid, &pids)
		read_again(&capture->hooks, *pid);
	/* On a machine that never stops losing events, the pool may never settle. */
	uint64_t deadline_ns = monotonic_ns() + 5 * SNAPSHOT_PATIENCE_NS + pids.count * NS_PER_MS;

	if (pids.count)
		err = wait_for(capture, capture->snapshot_pool, deadline_ns);
	/* A deleted file can be opened only while a process that maps it lives. */
	if (!err && pids.count && capture->file_pool)
		err = wait_for(capture, capture->file_pool, deadline_ns);
	if (!err && capture->sampler)
		sampler__start(capture->sampler);
	if (!err && capture->waits) {
		uint64_t now = monotonic_ns();

		scope__time_waits(capture->scope, capture->producer);
		long_waits__start(&capture->long_waits, capture->producer, capture->snapshot_pool,
				  now);
	}
	return err;
}

bool capture__target_has_ended(const struct capture *capture)
{
	return scope__has_ended(capture->scope, tracker__model(capture->tracker));
}

int capture__stop(struct capture *capture)
{
	capture->stopped = true;
	if (capture->sampler)
		sampler__stop(capture->sampler);
	if (capture->long_waits.searched_ns)
		stop_waits(capture);
	producer__detach(capture->producer);
	drain__stop(capture->drain);
	while (deliver_batch(capture))
		;
	return tracker__error(capture->tracker);
}

struct capture_ticks capture__ticks(const struct capture *capture)
{
	return (struct capture_ticks){ .sampler_runs = capture->told.ticks,
				       .sampler_ns = capture->told.sampler_ns,
				       .rescued = capture->told.rescued,
				       .waits = capture->told.waits,
				       .waited_ns = capture->told.waited_ns,
				       .counted = capture->sampler
							  ? sampler__count(capture->sampler)
							  : 0 };
}
