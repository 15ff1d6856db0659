#include "pipeline/late_names.h"

#include <errno.h>

#include "base/log.h"
#include "recording/reader.h"
#include "recording/writer.h"
#include "system/io.h"

/* As in the first writing, a chunk that is damaged should take little with it. */
#define FLUSH_INTERVAL_NS NS_PER_SEC

struct renamer {
	struct sink sink;
	const struct jit *jit;
	struct catalog *catalog;
	struct writer *writer;
	VEC(uint32_t) frames;
	uint64_t flushed_ns;
};

static uint32_t rename_frame(struct renamer *renamer, const struct event *event, uint32_t id)
{
	struct catalog *catalog = renamer->catalog;
	uint32_t named = jit__late_frame(renamer->jit, event, id, catalog);

	if (named == id)
		return id;
	struct frame frame = catalog__frame(catalog, named);

	frame.role = catalog__frame(catalog, id).role;
	return catalog__add_frame(catalog, &frame);
}

static uint32_t rename_stack(struct renamer *renamer, const struct event *event)
{
	uint32_t id = event->sample.user_stack;

	while (id) {
		struct stack stack = catalog__stack(renamer->catalog, id);

		vec_push(&renamer->frames, rename_frame(renamer, event, stack.frame));
		id = stack.callers;
	}
	while (renamer->frames.count)
		id = catalog__add_stack(renamer->catalog, id,
					renamer->frames.items[--renamer->frames.count]);
	return id;
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct renamer *renamer = container_of(sink, struct renamer, sink);
	struct sink *next = writer__sink(renamer->writer);
	struct event renamed = *event;

	if (event->type == EVENT_SAMPLE && jit__has_late_names(renamer->jit, event->pid))
		renamed.sample.user_stack = rename_stack(renamer, event);
	int err = next->event(next, &renamed);

	if (err || event->time_ns < renamer->flushed_ns + FLUSH_INTERVAL_NS)
		return err;
	renamer->flushed_ns = event->time_ns;
	return writer__flush(renamer->writer);
}

static int rewrite(const struct jit *jit, int from, int to, const char *path, uint64_t *size)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(reader__free) struct reader *reader = NULL;
	AUTO(writer__free) struct writer *writer = NULL;
	int err = reader__new(from, path, "", 0, &reader)
			  ?: writer__new(to, path, reader__info(reader), catalog, &writer);

	if (err)
		return err;
	struct renamer renamer = { { on_event }, jit, catalog, writer };

	reader__reset_catalog_as_written(reader);
	renamer.flushed_ns = reader__info(reader)->start_ns;
	err = reader__run(reader, catalog, &renamer.sink)
		      ?: writer__finish(writer, reader__outcome(reader)->end_ns);
	vec_free(&renamer.frames);
	*size = writer__size(writer);
	return err;
}

static int replace(const struct jit *jit, const struct outfile *file, uint64_t *size)
{
	AUTO(outfile__free) struct outfile *revision = NULL;
	uint64_t new_size = 0;
	int err = outfile__revise(file, &revision);
	AUTO(close) int from = err ?: reopen_regular(outfile__fd(file));

	if (from < 0)
		return from;
	err = rewrite(jit, from, outfile__fd(revision), outfile__path(file), &new_size)
		      ?: outfile__publish(revision);
	if (!err)
		*size = new_size;
	return err;
}

void late_names__add(struct jit *jit, const struct outfile *file, uint64_t *size)
{
	int err = jit__finish(jit) ? replace(jit, file, size) : 0;

	if (err == -ESPIPE)
		log_warning("a jitdump or a perf map gave names after their samples were written; "
			    "to have them, record to a file with -o FILE");
	else if (err)
		log_warning("cannot add the late JIT names to %s: %s", outfile__path(file),
			    strerror(-err));
}
