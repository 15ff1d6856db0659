#include "cli/late_names.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "recording/reader.h"
#include "recording/writer.h"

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
	struct frame frame = catalog__frame(renamer->catalog, id);
	struct jit_code code;

	if (frame.miss != MISS_ANONYMOUS ||
	    !jit__find_late(renamer->jit, event->pid, event->time_ns, frame.offset, &code))
		return id;
	return jit_code__frame(&code, frame.offset, renamer->catalog);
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

	renamer.flushed_ns = reader__info(reader)->start_ns;
	err = reader__run(reader, catalog, &renamer.sink)
		      ?: writer__finish(writer, reader__outcome(reader)->end_ns);
	vec_free(&renamer.frames);
	*size = writer__size(writer);
	return err;
}

static bool is_at(const char *path, const struct stat *file)
{
	struct stat info;

	return !lstat(path, &info) && S_ISREG(info.st_mode) && info.st_dev == file->st_dev &&
	       info.st_ino == file->st_ino;
}

static int replace(const struct jit *jit, int fd, const char *path, uint64_t *size)
{
	AUTO(free) char *link = xasprintf("/proc/self/fd/%d", fd);
	AUTO(free) char *draft = xasprintf("%s.XXXXXX", path);
	struct stat info;
	uint64_t new_size = 0;

	if (fstat(fd, &info) || !is_at(path, &info))
		return -ESPIPE;
	AUTO(close) int from = open(link, O_RDONLY | O_CLOEXEC);
	AUTO(close) int to = from < 0 ? -1 : mkostemp(draft, O_CLOEXEC);

	if (to < 0)
		return -errno;
	int err = rewrite(jit, from, to, path, &new_size);

	if (!err &&
	    (fchown(to, info.st_uid, info.st_gid) || close(move_fd(&to)) || rename(draft, path)))
		err = -errno;
	if (err)
		unlink(draft);
	else
		*size = new_size;
	return err;
}

void late_names__add(struct jit *jit, int fd, const char *path, uint64_t *size)
{
	int err = jit__finish(jit) ? replace(jit, fd, path, size) : 0;

	if (err == -ESPIPE)
		log_warning("a jitdump gave names after their samples were written; "
			    "to have them, record to a file with -o FILE");
	else if (err)
		log_warning("cannot add the names from a jitdump to %s: %s", path, strerror(-err));
}
