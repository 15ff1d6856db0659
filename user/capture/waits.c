#include "capture/waits.h"

#include "base/u64map.h"
#include "base/vec.h"

/* Past this, further waits keep their registers and lose their stacks. */
#define HELD_BYTES_LIMIT (64 * MIB)

/* The raw sample is kept and unwound at each charge, since the catalog may be reset in between. */
struct held_wait {
	uint64_t start_ns, charged_ns;
	uint64_t odds;
	size_t size;
	struct wire_sample sample;
};

struct waits {
	struct samples *samples;
	struct kernel_symbolizer *kernel;
	const struct model *model;
	struct u64map by_tid;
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

	held->start_ns = held->charged_ns = sample->header.time_ns;
	held->odds = sample->period;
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

static void charge(struct waits *waits, const struct wire_wait *record)
{
	const struct wire_header *header = &record->header;
	struct held_wait *held = u64map__get_pointer(&waits->by_tid, header->tid);

	if (!held || held->start_ns != record->start_ns)
		return;
	if (header->flags & WIRE_CLAIMED)
		held->odds = 1;
	/* A pass over the tasks can be overtaken by the thread's exit or exec. */
	const struct thread *thread = model__thread(waits->model, header->tid);
	bool is_current = thread && thread->process->space->id == held->sample.header.space;
	/* A claim's own time is left to the next record, which always comes. */
	bool is_due = !(header->flags & WIRE_CLAIMED);
	uint64_t until_ns = header->time_ns - record->awake_ns;

	if (is_current && is_due && until_ns > held->charged_ns) {
		held->sample.header.time_ns = header->time_ns;
		held->sample.period = (until_ns - held->charged_ns) * held->odds;
		held->sample.header.flags |= held->odds == 1 ? WIRE_EXACT : 0;
		held->charged_ns = until_ns;
		samples__record(waits->samples, &held->sample);
	}
	if (header->flags & WIRE_ENDED)
		drop(waits, header->tid);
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

void waits__tend(struct waits *waits)
{
	VEC(int32_t) gone = { 0 };

	u64map_for_each(entry, &waits->by_tid) {
		if (!model__thread(waits->model, entry->key))
			vec_push(&gone, entry->key);
	}
	vec_for_each(tid, &gone)
		drop(waits, *tid);
	vec_free(&gone);
}

struct waits *waits__new(struct samples *samples, struct kernel_symbolizer *kernel,
			 const struct model *model)
{
	return xmemdup(&(struct waits){ samples, kernel, model }, sizeof(struct waits));
}

void waits__free(struct waits *waits)
{
	if (!waits)
		return;
	u64map_for_each(entry, &waits->by_tid)
		free(entry->pointer);
	u64map__clear(&waits->by_tid);
	free(waits);
}
