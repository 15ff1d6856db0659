#include "perfdata/replay.h"

#include <errno.h>

#include "base/log.h"
#include "perfdata/jit_maps.h"
#include "perfdata/stacks.h"

#define MAX_HELD_BYTES (64 * MIB)

/* A sample that waits for its user call chain, which the kernel walks on its way out. */
struct held_sample {
	struct held_sample *next;
	struct perf_record record;
	uint8_t body[];
};

struct replay {
	struct replay_context context;
	struct sink out; /* keeps the first failure of the consumer */
	int err;
	uint64_t now_ns;
	struct binaries *binaries;
	struct life *life;
	struct stacks *stacks;
	struct jit_maps jit_maps;
	struct strings cgroups;
	struct u64map cgroup_by_id; /* a string's id plus one */
	struct u64map last_counts;
	struct u64map held; /* by tid, the latest first */
	size_t held_bytes;
	uint64_t lost_in_rings, lost_by_events; /* two accounts of the same losses */
};

static int forward(struct sink *sink, const struct event *event)
{
	struct replay *replay = container_of(sink, struct replay, out);

	if (!replay->err)
		replay->err = replay->context.sink->event(replay->context.sink, event);
	return replay->err;
}

/* In a group that only its leader samples, each member that has counted gets the sample. */
static bool emit_counts(struct replay *replay, const struct attr *leader,
			struct perf_sample *sample, struct event *event)
{
	uint64_t id, value;
	bool any = false;

	while (perf_sample__next_count(sample, &leader->perf, &id, &value)) {
		const struct attr *member = attrs__by_id(&replay->context.header->attrs, id);
		uint64_t key = leader->perf.inherit ? id ^ (uint64_t)sample->tid << 40 : id;

		if (!member)
			continue;
		uint64_t last = u64map__get(&replay->last_counts, key);

		any = true;
		if (value == last || !value)
			continue;
		u64map__set(&replay->last_counts, key, value);
		event->sample.counter = member->counter;
		event->sample.period = value > last ? value - last : value;
		forward(&replay->out, event);
	}
	return any;
}

static void emit_sample(struct replay *replay, const struct attr *attr, struct perf_sample *sample,
			uint64_t time_ns, struct cursor later)
{
	const struct sampled_thread *thread = life__sampled(replay->life, sample->pid, sample->tid);
	uint64_t cgroup = sample->cgroup ? u64map__get(&replay->cgroup_by_id, sample->cgroup) : 0;
	struct event event = {
		.type = EVENT_SAMPLE,
		.pid = sample->pid,
		.tid = sample->tid,
		.time_ns = time_ns ?: replay->now_ns,
		.sample = { .comm = thread->comm,
			    .cgroup = cgroup ? strings__text(&replay->cgroups, cgroup - 1) : "",
			    .cpu = sample->cpu,
			    .counter = attr->counter,
			    .period = sample->period },
	};

	stacks__resolve(replay->stacks, &attr->perf, sample, later, thread, &event.sample);
	if (thread->has_anonymous_code)
		event.sample.user_stack =
			jit_maps__name(&replay->jit_maps, sample->pid, event.sample.user_stack);
	if (!emit_counts(replay, attr, sample, &event))
		forward(&replay->out, &event);
}

static const struct attr *parse_sample(struct replay *replay, const struct perf_record *record,
				       struct perf_sample *sample)
{
	const struct attr *attr = attrs__of_record(&replay->context.header->attrs, record);

	return attr && perf_sample__parse(sample, &attr->perf, record) ? attr : NULL;
}

/* Samples that wait for another chain than this one will never get theirs. */
static void release_held(struct replay *replay, int32_t tid, uint64_t cookie, struct cursor chain)
{
	struct held_sample *latest = u64map__get_pointer(&replay->held, (uint32_t)tid);
	struct held_sample *first = NULL;

	if (!latest)
		return;
	u64map__remove(&replay->held, (uint32_t)tid);
	for (struct held_sample *next; latest; first = latest, latest = next) {
		next = latest->next;
		latest->next = first;
	}
	while (first) {
		AUTO(free) struct held_sample *held = first;
		struct perf_sample sample;
		const struct attr *attr = parse_sample(replay, &held->record, &sample);
		uint64_t wanted;

		first = held->next;
		replay->held_bytes -= sizeof(*held) + held->record.size;
		if (attr && perf_sample__is_deferred(&sample, &wanted))
			emit_sample(replay, attr, &sample, held->record.time_ns,
				    wanted == cookie ? chain : (struct cursor){ 0 });
	}
}

static void hold(struct replay *replay, const struct perf_record *record, int32_t tid)
{
	struct held_sample *held = xmalloc(sizeof(*held) + record->size);

	*held = (struct held_sample){ u64map__get_pointer(&replay->held, (uint32_t)tid), *record };
	held->record.body = memcpy(held->body, record->body, record->size);
	replay->held_bytes += sizeof(*held) + record->size;
	u64map__set_pointer(&replay->held, (uint32_t)tid, held);
}

static bool take_sample(struct replay *replay, const struct perf_record *record)
{
	struct perf_sample sample;
	const struct attr *attr = parse_sample(replay, record, &sample);
	uint64_t cookie;

	if (attr && perf_sample__is_deferred(&sample, &cookie) &&
	    replay->held_bytes < MAX_HELD_BYTES)
		hold(replay, record, sample.tid);
	else if (attr)
		emit_sample(replay, attr, &sample, record->time_ns, (struct cursor){ 0 });
	return attr;
}

static bool take_deferred_chain(struct replay *replay, const struct perf_record *record)
{
	struct cursor c = perf_record__cursor(record);
	uint64_t cookie = cursor__u64(&c), count = cursor__u64(&c);
	struct cursor chain = cursor__slice(&c, 8 * min_u64(count, UINT16_MAX));

	cursor__u32(&c); /* the pid */
	int32_t tid = cursor__u32(&c);

	if (!c.overrun)
		release_held(replay, tid, cookie, chain);
	return !c.overrun;
}

static bool take_task(struct replay *replay, const struct perf_record *record)
{
	struct cursor c = perf_record__cursor(record);

	cursor__seek(&c, record->type == PERF_RECORD_COMM ? 4 : 8);
	if (record->type != PERF_RECORD_COMM || (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		release_held(replay, cursor__u32(&c), 0, (struct cursor){ 0 });
	return perf_mode__is_guest(perf_record__mode(record)) ||
	       life__take_task(replay->life, record, replay->now_ns);
}

static bool take_mmap(struct replay *replay, const struct perf_record *record)
{
	unsigned int mode = perf_record__mode(record);
	struct perf_mmap mmap;

	if (!perf_mmap__parse(&mmap, record))
		return false;
	if (perf_mode__is_kernel(mode))
		recorded_kernel__take_mmap(stacks__kernel(replay->stacks, mode, mmap.pid), &mmap);
	else if (!perf_mode__is_guest(mode))
		life__take_mmap(replay->life, record, &mmap, replay->now_ns);
	return true;
}

static bool take_cgroup(struct replay *replay, const struct perf_record *record)
{
	struct cursor c = perf_record__cursor(record);
	uint64_t id = cursor__u64(&c);
	const char *path = cursor__string(&c);

	if (!c.overrun)
		u64map__set(&replay->cgroup_by_id, id,
			    1ULL + strings__add(&replay->cgroups, path, strlen(path)));
	return !c.overrun;
}

static void emit_loss(struct replay *replay, enum loss loss, uint64_t count)
{
	if (count)
		forward(&replay->out, &(struct event){ EVENT_LOST, .time_ns = replay->now_ns,
						       .counted = { count, loss } });
}

/* Since 6.1, perf ends a file with each event's total of what the LOST records already told. */
static bool take_loss(struct replay *replay, const struct perf_record *record)
{
	const uint16_t dropped_by_filter = 1U << 15;
	struct cursor c = perf_record__cursor(record);

	if (record->type == PERF_RECORD_LOST)
		cursor__u64(&c); /* the event's id */
	uint64_t count = cursor__u64(&c);

	if (record->type == PERF_RECORD_LOST) {
		replay->lost_in_rings += count;
		emit_loss(replay, LOSS_SAMPLES_RING_FULL, count);
	} else if (record->time_ns) {
		emit_loss(replay, LOSS_SAMPLES_RING_BUSY, count);
	} else if (!(record->misc & dropped_by_filter)) {
		replay->lost_by_events += count;
	}
	return !c.overrun;
}

static bool dispatch(struct replay *replay, const struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return take_sample(replay, record);
	case RECORD_CALLCHAIN_DEFERRED:
		return take_deferred_chain(replay, record);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return take_mmap(replay, record);
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return take_task(replay, record);
	case PERF_RECORD_KSYMBOL:
		return recorded_kernel__take_ksymbol(
			stacks__kernel(replay->stacks, PERF_RECORD_MISC_KERNEL, 0), record);
	case PERF_RECORD_CGROUP:
		return take_cgroup(replay, record);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return take_loss(replay, record);
	case RECORD_GAP:
		life__take_gap(replay->life, replay->now_ns);
		return true;
	default:
		return true;
	}
}

int replay__take(struct replay *replay, const struct perf_record *record)
{
	bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;

	replay->now_ns = record->time_ns ?: replay->now_ns;
	replay->context.outcome->end_ns = max_u64(replay->context.outcome->end_ns, replay->now_ns);
	if (!dispatch(replay, record)) {
		damage__report(replay->context.damage, record->file_off,
			       "a malformed record of type %u was skipped", record->type);
		if (is_mapping)
			life__take_gap(replay->life, replay->now_ns);
	}
	if (!replay->err && record->type == PERF_RECORD_FORK && life__is_overgrown(replay->life))
		return log_fail(-EFBIG, "%s describes more than 16 million mappings, the limit",
				replay->context.damage->name);
	return replay->err;
}

int replay__finish(struct replay *replay)
{
	VEC(uint32_t) tids = { 0 };

	u64map_for_each(entry, &replay->held)
		vec_push(&tids, entry->key);
	vec_for_each(tid, &tids)
		release_held(replay, *tid, 0, (struct cursor){ 0 });
	vec_free(&tids);
	life__finish(replay->life);
	if (replay->lost_by_events > replay->lost_in_rings)
		emit_loss(replay, LOSS_SAMPLES_RING_FULL,
			  replay->lost_by_events - replay->lost_in_rings);
	binaries__summarize(replay->binaries);
	return replay->err;
}

struct replay *replay__new(const struct replay_context *context)
{
	struct replay *replay = xmalloc(sizeof(*replay));

	*replay = (struct replay){ *context, { forward }, .now_ns = context->start_ns };
	replay->jit_maps = (struct jit_maps){ context->header, context->catalog };
	replay->binaries = binaries__new(context->header, context->finder);
	replay->life = life__new(replay->binaries, &replay->out);
	replay->stacks = stacks__new(context->header, context->finder, context->catalog);
	return replay;
}

void replay__free(struct replay *replay)
{
	if (!replay)
		return;
	u64map_for_each(entry, &replay->held) {
		for (struct held_sample *held = entry->pointer, *next; held; held = next) {
			next = held->next;
			free(held);
		}
	}
	jit_maps__release(&replay->jit_maps);
	stacks__free(replay->stacks);
	life__free(replay->life);
	binaries__free(replay->binaries);
	strings__clear(&replay->cgroups);
	u64map__clear(&replay->cgroup_by_id);
	u64map__clear(&replay->last_counts);
	u64map__clear(&replay->held);
	free(replay);
}
