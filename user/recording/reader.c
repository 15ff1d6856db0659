#include "recording/reader.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "recording/catalog_reader.h"
#include "recording/chunk_reader.h"
#include "recording/event_codec.h"
#include "recording/sample_codec.h"
#include "base/text.h"

/*
 * A file may cost memory only in proportion to its size. Events are charged too, for the memory
 * and time that consumers spend on them. The frames of deep stacks that differ near their roots
 * compress far better than that, so those that samples use have an allowance of their own.
 */
#define BUDGET_BASE (256 * MIB)
#define BUDGET_PER_BYTE 512
/* A sample that a recorder wrote takes at least two bytes. */
#define STACK_ALLOWANCE_PER_BYTE (STACK_MAX_FRAMES * STACK_BYTES / 2)
#define SAMPLE_COST 32
#define EVENT_COST 256

/* Not an error: the rest of the chunk is skipped. */
#define MALFORMED 1

struct reader {
	char *name;
	struct chunk_reader *chunks;
	struct chunk chunk;
	bool has_chunk; /* `chunk` is read but not yet delivered */
	struct source_info info;
	void *info_bytes;
	struct read_outcome outcome;

	struct catalog *catalog;
	struct sink *sink;
	struct catalog_reader *entries;
	struct sample_decoder samples;
	struct event_base base;
	uint64_t event_cost, sampled_frames, stack_limit;
	bool resets_catalog;
	struct u64map distrusted; /* pids that a record of unknown meaning has changed */
	VEC(uint32_t) blank_stacks; /* by depth: what their user stacks become */
};

static void read_info(struct reader *reader)
{
	struct cursor records = reader->chunk.records;
	struct source_info info = reader->info;
	struct record record;

	if (!take_record(&records, &record) || record.type != RECORD_INFO || !record.body.size)
		return;
	reader->info_bytes = xmemdup(record.body.bytes, record.body.size);
	record.body.bytes = reader->info_bytes;
	if (!info_decode(&record.body, &info))
		return;
	reader->info = info;
	reader->chunk.records = records;
}

int reader__new(int fd, const char *name, const void *head, size_t head_size, struct reader **out)
{
	AUTO(reader__free) struct reader *reader = xcalloc(1, sizeof(*reader));
	int err = chunk_reader__new(fd, name, head, head_size, &reader->chunks);

	if (err)
		return err;
	reader->name = xstrdup(name);
	reader->stack_limit = physical_memory() / 4;
	reader->info = (struct source_info){
		.hostname = "", .kernel_release = "", .mapping_source = "", .target = ""
	};
	for (size_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		reader->info.counters[i] = "unknown";
	int found = chunk_reader__next(reader->chunks, &reader->chunk);

	if (found < 0)
		return found;
	reader->has_chunk = found;
	if (found)
		read_info(reader);
	reader->outcome.end_ns = reader->info.start_ns;
	*out = MOVE(reader);
	return 0;
}

void reader__free(struct reader *reader)
{
	if (!reader)
		return;
	chunk_reader__free(reader->chunks);
	catalog_reader__free(reader->entries);
	sample_decoder__release(&reader->samples);
	u64map__clear(&reader->distrusted);
	vec_free(&reader->blank_stacks);
	free(reader->info_bytes);
	free(reader->name);
	free(reader);
}

const struct source_info *reader__info(const struct reader *reader)
{
	return &reader->info;
}

const struct read_outcome *reader__outcome(const struct reader *reader)
{
	return &reader->outcome;
}

static int deliver(struct reader *reader, const struct event *event)
{
	reader->event_cost += event->type == EVENT_SAMPLE ? SAMPLE_COST : EVENT_COST;
	reader->outcome.end_ns = max_u64(reader->outcome.end_ns, event->time_ns);
	int err = reader->sink->event(reader->sink, event);

	return err > 0 ? -ECANCELED : err;
}

static bool is_distrusted(const struct reader *reader, int32_t pid)
{
	return reader->distrusted.count && u64map__get(&reader->distrusted, (uint32_t)pid);
}

static uint32_t blank_stack(struct reader *reader, size_t depth)
{
	const struct frame blank = { .miss = MISS_UNKNOWN_RECORD };

	vec_extend(&reader->blank_stacks, 1);
	while (reader->blank_stacks.count <= depth) {
		uint32_t callers = reader->blank_stacks.items[reader->blank_stacks.count - 1];

		vec_push(&reader->blank_stacks,
			 catalog__add_stack(reader->catalog, callers,
					    catalog__add_frame(reader->catalog, &blank)));
	}
	return reader->blank_stacks.items[depth];
}

static int read_sample(struct reader *reader)
{
	struct stack_refs refs;
	struct event event;

	if (!sample_decoder__next(&reader->samples, &event, &refs))
		return MALFORMED;
	struct read_stack user = catalog_reader__stack(reader->entries, refs.user);
	struct read_stack kernel = catalog_reader__stack(reader->entries, refs.kernel);

	if (!user.id && !kernel.id)
		user = (struct read_stack){ .id = catalog__add_stack(reader->catalog, 0, 0), 1 };
	reader->sampled_frames += user.depth + kernel.depth;
	if (is_distrusted(reader, event.pid))
		user.id = blank_stack(reader, user.depth);
	event.sample.user_stack = user.id;
	event.sample.kernel_stack = kernel.id;
	if (user.damaged || kernel.damaged)
		event.sample.end = STACK_DAMAGED;
	return deliver(reader, &event);
}

static int read_samples(struct reader *reader, struct cursor *body)
{
	uint64_t count = take_uleb(body);
	int err = body->overrun ? MALFORMED : 0;

	while (!err && count--)
		err = read_sample(reader);
	return err;
}

static int skip_unknown(struct reader *reader, struct record *record)
{
	struct event stale = { .type = EVENT_STALE, .time_ns = reader->outcome.end_ns };

	reader->outcome.unknown_records++;
	if (!record->changes_model)
		return 0;
	cursor__seek(&record->body, 0);
	stale.pid = stale.tid = (int32_t)take_uleb(&record->body);
	if (record->body.overrun)
		return MALFORMED;
	u64map__set(&reader->distrusted, (uint32_t)stale.pid, true);
	return deliver(reader, &stale);
}

/* An exec makes a process trustworthy again, and a new process is as good as its parent. */
static void follow_trust(struct reader *reader, const struct event *event)
{
	bool is_born = event->type == EVENT_FORK && !event->synthesized && event->pid == event->tid;

	if (is_born && is_distrusted(reader, event->fork.ppid))
		u64map__set(&reader->distrusted, (uint32_t)event->pid, true);
	else if ((is_born || event->type == EVENT_EXEC) && is_distrusted(reader, event->pid))
		u64map__remove(&reader->distrusted, (uint32_t)event->pid);
}

static int read_event(struct reader *reader, struct record *record)
{
	struct event event;
	enum decoded decoded = event_decode(record, &reader->base, &event);

	if (decoded != DECODED_EVENT)
		return decoded == DECODED_UNKNOWN ? skip_unknown(reader, record) : MALFORMED;
	follow_trust(reader, &event);
	return deliver(reader, &event);
}

static int read_end(struct reader *reader, struct cursor *body)
{
	uint64_t end_ns = take_uleb(body);

	if (body->overrun)
		return MALFORMED;
	reader->outcome.end_ns = end_ns;
	reader->outcome.finished = true;
	return 0;
}

static int read_record(struct reader *reader, struct record *record)
{
	switch (record->type) {
	case RECORD_INFO:
		return MALFORMED;
	case RECORD_END:
		return read_end(reader, &record->body);
	case RECORD_STRINGS ... RECORD_STACKS:
		return catalog_reader__read(reader->entries, record) ? 0 : MALFORMED;
	case RECORD_THREADS:
	case RECORD_SAMPLES:
		return sample_decoder__read(&reader->samples, record) ? 0 : MALFORMED;
	case RECORD_TAKE:
		return read_samples(reader, &record->body);
	default:
		return read_event(reader, record);
	}
}

static int check_budget(const struct reader *reader)
{
	uint64_t position = chunk_reader__position(reader->chunks);
	struct catalog_cost cost = catalog_reader__cost(reader->entries);
	uint64_t allowance = min_u64(min_u64(cost.stacks, reader->sampled_frames) * STACK_BYTES,
				     STACK_ALLOWANCE_PER_BYTE * position);

	if (cost.bytes + reader->event_cost <=
	    BUDGET_BASE + BUDGET_PER_BYTE * position + min_u64(allowance, reader->stack_limit))
		return 0;
	if (allowance > reader->stack_limit)
		return log_fail(
			-ENOMEM,
			"the stacks in %s need over %s, a quarter of this machine's memory; read it on a larger machine",
			reader->name, format_size(reader->stack_limit).text);
	return log_fail(
		-EFBIG,
		"%s expands past the limit of %llu MiB plus %d times its size, at byte %" PRIu64
		"; it is probably not a genuine recording",
		reader->name, BUDGET_BASE / MIB, BUDGET_PER_BYTE, position);
}

static int read_chunk(struct reader *reader)
{
	struct cursor *records = &reader->chunk.records;
	struct record record;
	int err = 0;

	reader->outcome.damaged_chunks = chunk_reader__damaged(reader->chunks);
	reader->base = (struct event_base){ 0 };
	if (catalog_reader__start_chunk(reader->entries, reader->chunk.epoch) &&
	    reader->resets_catalog) {
		catalog__reset(reader->catalog);
		vec_free(&reader->blank_stacks);
	}
	sample_decoder__start_chunk(&reader->samples);
	while (!err && cursor__left(records) && !reader->outcome.finished) {
		err = take_record(records, &record) ? read_record(reader, &record) : MALFORMED;
		if (err >= 0)
			err = check_budget(reader) ?: err;
	}
	if (err != MALFORMED)
		return err;
	chunk_reader__reject(reader->chunks, &reader->chunk);
	return 0;
}

void reader__reset_catalog_as_written(struct reader *reader)
{
	reader->resets_catalog = true;
}

int reader__run(struct reader *reader, struct catalog *catalog, struct sink *sink)
{
	int more = reader->has_chunk;

	reader->catalog = catalog;
	reader->sink = sink;
	reader->entries = catalog_reader__new(catalog);
	while (more > 0) {
		more = read_chunk(reader);
		if (!more && !reader->outcome.finished)
			more = chunk_reader__next(reader->chunks, &reader->chunk);
	}
	reader->outcome.damaged_chunks = chunk_reader__damaged(reader->chunks);
	if (more < 0)
		return more;
	if (reader->outcome.finished)
		chunk_reader__expect_end(reader->chunks);
	else
		log_warning(
			"%s is unfinished: it is still being written, was cut short, or its recorder was killed; what it holds is reported",
			reader->name);
	return 0;
}
