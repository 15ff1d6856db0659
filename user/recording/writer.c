#include "recording/writer.h"

#include "recording/catalog_writer.h"
#include "recording/chunk_writer.h"
#include "recording/event_codec.h"
#include "recording/sample_codec.h"

/* A chunk ends by itself at this size. No one event can carry it on to CHUNK_MAX_RAW. */
#define CHUNK_TARGET_RAW MIB

struct writer {
	struct sink sink;
	const struct catalog *catalog;
	uint64_t generation;
	uint32_t epoch;
	struct chunk_writer *chunks;
	struct catalog_writer *entries;
	struct sample_encoder samples;
	uint64_t untaken; /* samples since the latest event record */
	uint64_t pending;
	struct bytes events; /* the records that follow the chunk's tables */
	struct event_base base;
	struct bytes scratch;
	struct chunk_body body;
};

static void put_number_record(struct writer *writer, enum record_type type, uint64_t number)
{
	writer->scratch.count = 0;
	bytes__put_uleb(&writer->scratch, number);
	bytes__put_record(&writer->events, type, false, &writer->scratch);
}

static void take_samples(struct writer *writer)
{
	if (writer->untaken)
		put_number_record(writer, RECORD_TAKE, writer->untaken);
	writer->untaken = 0;
}

int writer__flush(struct writer *writer)
{
	take_samples(writer);
	catalog_writer__emit(writer->entries, &writer->body);
	sample_encoder__emit(&writer->samples, &writer->body);
	bytes__put(&writer->body.bytes, writer->events.items, writer->events.count);
	writer->events.count = 0;
	writer->base = (struct event_base){ 0 };
	int err = chunk_writer__write(writer->chunks, writer->epoch, &writer->body);

	if (!err)
		writer->pending = 0;
	return err;
}

static int follow_reset(struct writer *writer)
{
	if (writer->generation == catalog__generation(writer->catalog))
		return 0;
	int err = writer__flush(writer);

	catalog_writer__free(writer->entries);
	writer->entries = catalog_writer__new(writer->catalog);
	writer->generation = catalog__generation(writer->catalog);
	writer->epoch++;
	return err;
}

static int define_frames(struct writer *writer, uint32_t stack)
{
	int err = 0;

	while (!err && !catalog_writer__define_frames(writer->entries, stack, CHUNK_TARGET_RAW))
		err = writer__flush(writer);
	return err;
}

static int add_sample(struct writer *writer, const struct event *event)
{
	struct stack_refs refs;
	int err = follow_reset(writer);

	err = err ?: define_frames(writer, event->sample.user_stack);
	err = err ?: define_frames(writer, event->sample.kernel_stack);
	if (err)
		return err;
	refs.user = catalog_writer__stack_ref(writer->entries, event->sample.user_stack);
	refs.kernel = catalog_writer__stack_ref(writer->entries, event->sample.kernel_stack);
	sample_encoder__add(&writer->samples, event, refs);
	writer->untaken++;
	return 0;
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct writer *writer = container_of(sink, struct writer, sink);
	int err = 0;

	if (event->type == EVENT_SAMPLE) {
		err = add_sample(writer, event);
	} else {
		take_samples(writer);
		event_encode(event, &writer->base, &writer->scratch, &writer->events);
	}
	writer->pending++;
	size_t size = catalog_writer__pending(writer->entries) +
		      sample_encoder__pending(&writer->samples) + writer->events.count;

	return err ?: size > CHUNK_TARGET_RAW ? writer__flush(writer) : 0;
}

int writer__new(int fd, const char *name, const struct source_info *info,
		const struct catalog *catalog, struct writer **out)
{
	AUTO(writer__free) struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->sink.event = on_event;
	writer->catalog = catalog;
	writer->generation = catalog__generation(catalog);
	writer->chunks = chunk_writer__new(fd, name);
	writer->entries = catalog_writer__new(catalog);
	info_encode(info, &writer->scratch);
	bytes__put_record(&writer->events, RECORD_INFO, false, &writer->scratch);
	int err = writer__flush(writer);

	if (err)
		return err;
	*out = MOVE(writer);
	return 0;
}

void writer__free(struct writer *writer)
{
	if (!writer)
		return;
	chunk_writer__free(writer->chunks);
	catalog_writer__free(writer->entries);
	sample_encoder__release(&writer->samples);
	chunk_body__release(&writer->body);
	vec_free(&writer->events);
	vec_free(&writer->scratch);
	free(writer);
}

struct sink *writer__sink(struct writer *writer)
{
	return &writer->sink;
}

int writer__finish(struct writer *writer, uint64_t end_ns)
{
	take_samples(writer);
	put_number_record(writer, RECORD_END, end_ns);
	return writer__flush(writer);
}

uint64_t writer__pending(const struct writer *writer)
{
	return writer->pending;
}

uint64_t writer__size(const struct writer *writer)
{
	return chunk_writer__size(writer->chunks);
}
