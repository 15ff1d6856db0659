/* Starts and stops a capture, and in between hands its records on in order. */
#include <inttypes.h>
#include <poll.h>

#include "base/log.h"
#include "capture/capture_parts.h"
#include "capture/snapshot.h"

#define TEND_INTERVAL_NS (240 * NS_PER_MS)
#define REPAIR_INTERVAL_NS NS_PER_SEC
#define DRAFT_SIZE (2 * MIB) /* of records, for each worker */
#define SNAPSHOT_PATIENCE_NS (2 * NS_PER_SEC)

void capture__read_again(struct tracker_hooks *hooks, int32_t pid)
{
	struct capture *capture = container_of(hooks, struct capture, hooks);

	if (!capture->stopped)
		snapshot__request(capture->snapshot_pool, capture->producer, pid, NULL);
}

void capture__refresh_kernel_text(struct kernel_hooks *hooks)
{
	struct capture *capture = container_of(hooks, struct capture, kernel_hooks);

	text_watch__poll(capture->text_watch);
	producer__tell_modules(capture->producer, hooks->text);
}

int capture__fd(const struct capture *capture)
{
	return drain__fd(capture->drain);
}

static void emit_count(struct capture *capture, enum event_type type, struct count_event counted)
{
	if (counted.count || counted.queued_ns)
		tracker__emit(capture->tracker, &(struct event){ .type = type,
								 .time_ns = capture->delivered_ns,
								 .counted = counted });
}

static void emit_counts(struct capture *capture, const struct producer_totals *totals)
{
	const struct producer_totals *told = &capture->told;

	for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
		uint64_t count = totals->losses[loss] - told->losses[loss];

		emit_count(capture, EVENT_LOST, (struct count_event){ count, loss });
		capture->needs_repair |=
			count && (loss == LOSS_EVENTS || loss == LOSS_EVENTS_SKIPPED);
	}
	for (uint32_t i = 0; i < WIRE_COUNTERS; i++) {
		emit_count(capture, EVENT_LOST,
			   (struct count_event){ totals->ring_full[i] - told->ring_full[i],
						 LOSS_SAMPLES_RING_FULL, i + 1 });
		emit_count(capture, EVENT_LOST,
			   (struct count_event){ totals->ring_busy[i] - told->ring_busy[i],
						 LOSS_SAMPLES_RING_BUSY, i + 1 });
	}
	emit_count(capture, EVENT_IDLE,
		   (struct count_event){
			   totals->idle - told->idle,
			   .queued_ns = capture->samples ? samples__take_queued_ns(capture->samples)
							 : 0 });
	capture->told = *totals;
}

static void pass_seams(struct capture *capture, uint64_t time_ns)
{
	for (; capture->waits && capture->seam_step_ns && time_ns >= capture->seam_ns;
	     capture->seam_ns += capture->seam_step_ns)
		waits__cut(capture->waits, capture->seam_ns);
}

static void deliver_record(struct capture *capture, const struct batch_record *record)
{
	const struct wire_header *header = &record->header;
	const struct wire_sample *sample =
		header->kind == WIRE_SAMPLE ? (const void *)header : NULL;

	pass_seams(capture, header->time_ns);
	if (header->kind == WIRE_WAIT || (header->flags & WIRE_OFF_CPU))
		waits__record(capture->waits, header);
	else if (header->kind == WIRE_FREE ||
		 (sample && capture->heap &&
		  sample->counter == producer__settings(capture->producer)->alloc_counter))
		heap__record(capture->heap, header);
	else if (sample)
		samples__record(capture->samples, sample);
	else
		tracker__record(capture->tracker, header, record->size, record->binary);
	if (header->kind == WIRE_MMAP && capture->samples)
		samples__note_mapping(capture->samples, (const void *)header);
	if (!capture->stopped)
		producer__load_walkers(capture->producer);
}

static void tend_probes(struct capture *capture, bool is_last)
{
	if (capture->probes)
		emit_count(capture, EVENT_LOST,
			   (struct count_event){ probes__tend(capture->probes), LOSS_PROBED_LATE });
	if (capture->heap)
		heap__tend(capture->heap, is_last);
}

static void draft_batches(struct capture *capture)
{
	VEC(const struct wire_sample *) coming = { 0 };
	size_t workers = capture->headcount.workers, size = 0;

	for (struct batch *batch = drain__peek(capture->drain, NULL);
	     batch && !batch->is_drafted && size < workers * DRAFT_SIZE;
	     batch = drain__peek(capture->drain, batch)) {
		batch->is_drafted = true;
		size += batch->size;
		for (const struct batch_record *record = NULL;
		     (record = batch__next(batch, record));)
			if (record->header.kind == WIRE_SAMPLE &&
			    !(record->header.flags & WIRE_OFF_CPU))
				vec_push(&coming, (const void *)&record->header);
	}
	if (coming.count)
		samples__draft(capture->samples, coming.items, coming.count, workers);
	vec_free(&coming);
}

static bool deliver_batch(struct capture *capture)
{
	if (capture->headcount.workers > 1)
		draft_batches(capture);
	struct batch *batch = drain__take(capture->drain);

	if (!batch)
		return false;
	if (capture->kernel) {
		capture__refresh_kernel_text(&capture->kernel_hooks);
		kernel_symbolizer__tend(capture->kernel);
	}
	tracker__distrust(capture->tracker, capture->delivered_ns, batch->suspect_until_ns);
	for (const struct batch_record *record = NULL; (record = batch__next(batch, record));)
		deliver_record(capture, record);
	pass_seams(capture, batch->time_ns);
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
	tend_probes(capture, false);
	if (capture->samples) {
		sampling__tend(&capture->sampling);
		headcount__tend(&capture->headcount, now);
		jit__tend(capture__jit(capture), tracker__model(capture->tracker));
		drain__allow_slowing(capture->drain,
				     !capture->waits && jit__is_idle(capture__jit(capture)));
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
		capture__read_again(&capture->hooks, *pid);
	/* On a machine that never stops losing events, the pool may never settle. */
	uint64_t deadline_ns = monotonic_ns() + 5 * SNAPSHOT_PATIENCE_NS + pids.count * NS_PER_MS;

	if (pids.count)
		err = wait_for(capture, capture->snapshot_pool, deadline_ns);
	/* A deleted file can be opened only while a process that maps it lives. */
	if (!err && pids.count && capture->file_pool)
		err = wait_for(capture, capture->file_pool, deadline_ns);
	if (!err && capture->probes)
		err = probes__settle(capture->probes);
	if (err)
		return err;
	sampling__start(&capture->sampling);
	uint64_t now = monotonic_ns();

	scope__set_recording(capture->scope, capture->producer, true);
	if (capture->waits)
		long_waits__start(&capture->long_waits, capture->producer, capture->snapshot_pool,
				  now);
	return 0;
}

size_t capture__descendants(const struct capture *capture)
{
	return scope__descendants(capture->scope);
}

bool capture__target_has_ended(const struct capture *capture)
{
	return scope__has_ended(capture->scope, tracker__model(capture->tracker));
}

int capture__stop(struct capture *capture)
{
	capture->stopped = true;
	sampling__stop(&capture->sampling);
	if (capture->long_waits.searched_ns)
		stop_waits(capture);
	scope__set_recording(capture->scope, capture->producer, false);
	producer__detach(capture->producer);
	drain__stop(capture->drain);
	while (deliver_batch(capture))
		;
	tend_probes(capture, true);
	if (capture->samples) {
		jit__tend(capture__jit(capture), tracker__model(capture->tracker));
		log_debug("drafts served %" PRIu64 " samples", samples__drafted(capture->samples));
	}
	return tracker__error(capture->tracker);
}

struct capture_ticks capture__ticks(const struct capture *capture)
{
	return (struct capture_ticks){ .sampler_runs = capture->told.ticks,
				       .sampler_ns = capture->told.sampler_ns,
				       .rescued = capture->told.rescued,
				       .probe_runs = capture->told.probe_runs,
				       .waits = capture->told.waits,
				       .waited_ns = capture->told.waited_ns,
				       .counted = capture->sampling.samplers[0]
							  ? sampler__count(
								    capture->sampling.samplers[0])
							  : 0 };
}
