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
	for (const struct batch_record *record = NULL; (record = batch__next(batch, record));) {
		const struct wire_header *header = &record->header;

		if (header->kind == WIRE_WAIT || (header->flags & WIRE_OFF_CPU))
			waits__record(capture->waits, header);
		else if (header->kind == WIRE_SAMPLE)
			samples__record(capture->samples, (const void *)header);
		else
			tracker__record(capture->tracker, header, record->size, record->binary);
		if (header->kind == WIRE_MMAP && capture->samples)
			samples__note_mapping(capture->samples, (const void *)header);
		if (!capture->stopped)
			producer__load_walkers(capture->producer);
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
		headcount__tend(&capture->headcount, now);
		jit__tend(capture__jit(capture), tracker__model(capture->tracker));
		drain__allow_slowing(capture->drain, !capture->waits && jit__is_idle(capture__jit(capture)));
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
	if (capture->sampler) {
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
				       .waits = capture->told.waits,
				       .waited_ns = capture->told.waited_ns,
				       .counted = capture->sampler
							  ? sampler__count(capture->sampler)
							  : 0 };
}
