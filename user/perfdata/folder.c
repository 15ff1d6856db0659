#include "perfdata/folder.h"

#include <errno.h>
#include <fcntl.h>

#include "base/log.h"
#include "system/io.h"

#define MAX_PARTS 8192

struct part {
	struct records *records;
	struct perf_record next;
	bool has_next;
	/* The main file has none of these. */
	char *path;
	struct records own;
	struct damage damage;
};

struct folder {
	const struct attrs *attrs;
	VEC(struct part *) parts;
	struct part *taken; /* whose record the caller is using */
};

static void advance(const struct folder *folder, struct part *part)
{
	do
		part->has_next = records__next(part->records, &part->next);
	while (part->has_next && part->next.type == RECORD_FINISHED_ROUND);
	if (part->has_next && part->next.type <= RECORD_LAST_OF_KERNEL)
		part->next.time_ns = attrs__time_of(folder->attrs, &part->next);
}

static int add_part(struct folder *folder, const char *main_path)
{
	AUTO(free) char *path = xasprintf("%s.%zu", main_path, folder->parts.count - 1);
	int fd = folder->parts.count <= MAX_PARTS ? open_regular(AT_FDCWD, path) : -E2BIG;

	if (fd == -ENOENT && folder->parts.count > 1)
		return 0;
	if (fd < 0)
		return log_fail(
			fd,
			"cannot open %s: %s; a recording of `perf record --threads` needs its whole folder",
			path, strerror(-fd));
	struct part *part = xcalloc(1, sizeof(*part));

	part->damage.name = part->path = MOVE(path);
	part->own =
		(struct records){ { fd, .seekable = true, .limit = file_size(fd) }, &part->damage };
	part->records = &part->own;
	vec_push(&folder->parts, part);
	return 1;
}

int folder__open(const char *path, struct records *main, const struct attrs *attrs,
		 struct folder **out)
{
	AUTO(folder__close) struct folder *folder = xcalloc(1, sizeof(*folder));
	int added;

	folder->attrs = attrs;
	vec_push(&folder->parts, xmemdup(&(struct part){ main }, sizeof(struct part)));
	raise_descriptor_limit();
	while ((added = add_part(folder, path)) > 0)
		;
	if (added < 0)
		return added;
	vec_for_each(part, &folder->parts)
		advance(folder, *part);
	*out = MOVE(folder);
	return 0;
}

bool folder__next(struct folder *folder, struct perf_record *record)
{
	if (folder->taken)
		advance(folder, folder->taken);
	folder->taken = NULL;
	vec_for_each(it, &folder->parts) {
		if ((*it)->has_next &&
		    (!folder->taken || (*it)->next.time_ns < folder->taken->next.time_ns))
			folder->taken = *it;
	}
	if (folder->taken)
		*record = folder->taken->next;
	return folder->taken;
}

void folder__close(struct folder *folder)
{
	if (!folder)
		return;
	struct records *main = folder->parts.items[0]->records;

	vec_for_each(it, &folder->parts) {
		struct part *part = *it;

		main->damage->count += part->damage.count;
		main->cut |= part->own.cut;
		main->file.error = main->file.error ?: part->own.file.error;
		if (part->path)
			close_auto(&part->own.file.fd);
		records__release(&part->own);
		free(part->path);
		free(part);
	}
	vec_free(&folder->parts);
	free(folder);
}
