#include "capture/waits.h"

#include "base/u64map.h"
#include "base/vec.h"

/* Past this, further waits keep their registers and lose their stacks. */
#define HELD_BYTES_LIMIT (64 * MIB)
#define CORRECTION_SHARE 8

/* The raw sample is kept and unwound at each charge, since the catalog may be reset in between. */
struct held_wait {
	uint64_t start_ns, charged_ns;
	uint64_t odds;
	bool is_claimed, has_ended;
	size_t size;
	struct wire_sample sample;
};

/* Of a thread's waits that count by their odds: their true length, and what has been charged. */
struct rough_sum {
	uint64_t true_ns, charged_ns;
};

struct waits {
	struct samples *samples;
	struct kernel_symbolizer *kernel;
	struct tracker *tracker;
	const struct model *model;
	struct catalog *catalog;
	bool times_queues;
	struct u64map by_tid;
	struct u64map sums; /* by tid: two of struct rough_sum */
	size_t held_bytes;
};

static void drop(struct waits *waits, int32_t tid)
{
	struct held_wait *held = u64map__get_pointer(&waits->by_tid, tid);

	if (!held)
		return;
	waits->held_bytes -= held->size;
	u64map__remove(&waits->by_tid, tid);
	free(held);
}

static void hold(struct waits *waits, const struct wire_sample *sample)
{
	size_t kernel_bytes = sample->kernel_frames * sizeof(uint64_t);
	bool fits = waits->held_bytes < HELD_BYTES_LIMIT;
	size_t user_bytes = fits ? wire_sample__data_size(sample) - kernel_bytes : 0;
	size_t size = sizeof(struct held_wait) + kernel_bytes + user_bytes;
	struct held_wait *held = xmalloc(size);
	struct wire_sample *copy = &held->sample;

	samples__take_descriptions(waits->samples, sample);
	held->start_ns = held->charged_ns = sample->header.time_ns;
	held->odds = sample->period;
	held->is_claimed = held->has_ended = false;
	held->size = size;
	memcpy(copy, sample, sizeof(*sample) + kernel_bytes);
	copy->kernel_frames = kernel_symbolizer__drop_scheduler(
		waits->kernel, (uint64_t *)copy->data, copy->kernel_frames);
	memcpy(copy->data + copy->kernel_frames * sizeof(uint64_t), sample->data + kernel_bytes,
	       user_bytes);
	if (!fits)
		copy->copies[0].size = copy->copies[1].size = copy->sections_size = 0;
	drop(waits, sample->header.tid);
	u64map__set_pointer(&waits->by_tid, sample->header.tid, held);
	waits->held_bytes += size;
}

/*
 * Chance alone would let a thread's total stray. Each estimate takes a small share of the error so
 * far, which bounds that, and hardly moves time from one stack to another.
 */
static uint64_t correct(struct waits *waits, const struct wire_wait *record, uint64_t estimate_ns)
{
	struct rough_sum *sum = u64map__get_pointer(&waits->sums, record->header.tid);

	if (!sum)
		u64map__set_pointer(&waits->sums, record->header.tid,
				    sum = xcalloc(2, sizeof(*sum)));
	sum += !!(record->header.flags & WIRE_QUEUED);
	if (record->rough_ns < sum->true_ns) /* another thread has got this id */
		sum->charged_ns = 0;
	sum->true_ns = record->rough_ns;
	int64_t error_ns = (int64_t)(sum->true_ns - sum->charged_ns - estimate_ns);
	int64_t corrected_ns = (int64_t)estimate_ns + error_ns / CORRECTION_SHARE;

	corrected_ns = corrected_ns > 0 ? corrected_ns : 1;
	sum->charged_ns += corrected_ns;
	return corrected_ns;
}

/* False if a pass over the tasks has been overtaken by the thread's exit or exec. */
static bool make_event(struct waits *waits, struct held_wait *held, uint64_t time_ns,
		       struct event *event)
{
	const struct thread *thread = model__thread(waits->model, held->sample.header.tid);

	if (!thread || thread->process->space->id != held->sample.header.space)
		return false;
	held->sample.header.time_ns = time_ns;
	*event = samples__event(waits->samples, &held->sample);
	event->sample.exact = held->odds == 1;
	event->sample.count = held->odds;
	return true;
}

/* `record` may be NULL for a wait that counts once. */
static void charge_blocked(struct waits *waits, struct held_wait *held, uint64_t until_ns,
			   const struct wire_wait *record)
{
	uint64_t length_ns = until_ns - held->charged_ns;
	struct event event;

	if (until_ns <= held->charged_ns ||
	    !make_event(waits, held, record ? record->header.time_ns : until_ns, &event))
		return;
	event.sample.period = held->odds > 1 && record
				      ? correct(waits, record, length_ns * held->odds)
				      : length_ns;
	event.sample.length_ns = until_ns - held->start_ns;
	if (held->charged_ns > held->start_ns)
		event.sample.count = 0;
	held->charged_ns = until_ns;
	tracker__emit(waits->tracker, &event);
}

static uint32_t with_leaf(struct catalog *catalog, uint32_t stack, const char *name)
{
	uint32_t dso = catalog__add_dso(
		catalog, &(struct dso){ catalog__add_string(catalog, "[scheduler]") });
	uint32_t symbol = catalog__add_symbol(
		catalog, &(struct symbol){ dso, catalog__add_string(catalog, name) });

	return catalog__add_stack(catalog, stack,
				  catalog__add_frame(catalog, &(struct frame){ dso, symbol }));
}

static void charge_queued(struct waits *waits, struct held_wait *held,
			  const struct wire_wait *record)
{
	uint64_t length_ns = record->awake_ns;
	struct event event;

	if (!length_ns || !make_event(waits, held, record->header.time_ns, &event))
		return;
	event.sample.counter++;
	event.sample.period =
		held->odds > 1 ? correct(waits, record, length_ns * held->odds) : length_ns;
	event.sample.length_ns = length_ns;
	event.sample.kernel_stack =
		with_leaf(waits->catalog, event.sample.kernel_stack,
			  record->header.flags & WIRE_THROTTLED ? THROTTLED_FRAME : RUNNABLE_FRAME);
	tracker__emit(waits->tracker, &event);
}

static void charge(struct waits *waits, const struct wire_wait *record)
{
	const struct wire_header *header = &record->header;
	struct held_wait *held = u64map__get_pointer(&waits->by_tid, header->tid);

	if (!held || held->start_ns != record->start_ns)
		return;
	/* A claim's own time is left to the next record, which always comes. */
	if (header->flags & WIRE_CLAIMED) {
		held->odds = 1;
		held->is_claimed = true;
	} else if (header->flags & WIRE_QUEUED) {
		charge_queued(waits, held, record);
	} else if (!held->has_ended) {
		charge_blocked(waits, held, header->time_ns - record->awake_ns, record);
	}
	held->has_ended |= header->flags & WIRE_ENDED;
	if (header->flags & (waits->times_queues ? WIRE_QUEUED : WIRE_ENDED))
		drop(waits, header->tid);
}

void waits__cut(struct waits *waits, uint64_t time_ns)
{
	u64map_for_each(entry, &waits->by_tid) {
		struct held_wait *held = entry->pointer;

		if (held->is_claimed && !held->has_ended)
			charge_blocked(waits, held, time_ns - 1, NULL);
	}
}

void waits__record(struct waits *waits, const struct wire_header *header)
{
	const struct wire_wait *record = (const void *)header;

	if (header->kind == WIRE_SAMPLE) {
		hold(waits, (const void *)header);
		return;
	}
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it went through the kernel as a number */
	AUTO(free) struct wire_sample *copied = (void *)record->cookie;

	if (copied)
		hold(waits, copied);
	charge(waits, record);
}

static void forget_ended(struct waits *waits, struct u64map *by_tid)
{
	VEC(int32_t) gone = { 0 };

	u64map_for_each(entry, by_tid) {
		if (!model__thread(waits->model, entry->key))
			vec_push(&gone, entry->key);
	}
	vec_for_each(tid, &gone) {
		drop(waits, *tid);
		free(u64map__get_pointer(&waits->sums, *tid));
		u64map__remove(&waits->sums, *tid);
	}
	vec_free(&gone);
}

void waits__tend(struct waits *waits)
{
	forget_ended(waits, &waits->by_tid);
	forget_ended(waits, &waits->sums);
}

struct waits *waits__new(struct samples *samples, struct kernel_symbolizer *kernel,
			 struct tracker *tracker, struct catalog *catalog, bool times_queues)
{
	return xmemdup(&(struct waits){ samples, kernel, tracker, tracker__model(tracker), catalog,
					times_queues },
		       sizeof(struct waits));
}

void waits__free(struct waits *waits)
{
	if (!waits)
		return;
	u64map_for_each(entry, &waits->by_tid)
		free(entry->pointer);
	u64map_for_each(entry, &waits->sums)
		free(entry->pointer);
	u64map__clear(&waits->by_tid);
	u64map__clear(&waits->sums);
	free(waits);
}
