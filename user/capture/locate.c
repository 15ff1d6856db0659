/*
 * Every route here passes through names that another user controls, so none is believed. Each is
 * followed without links and within its root, to a descriptor that cannot read; only a regular file
 * is then opened, and only one with the event's identity is kept.
 */
#include "capture/locate.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "system/io.h"
#include "system/user_copy.h"

void mmap_path__decode(struct mmap_path *path, const struct wire_mmap *mmap, size_t size)
{
	size_t left = size - sizeof(*mmap), flags = mmap->range.header.flags;
	size_t start = flags & WIRE_PATH_CUT ? strlen("...") : 0, at = start + left;
	const char *name = mmap->text;

	path->in_root = 0;
	if (flags & WIRE_SPECIAL) {
		snprintf(path->text, sizeof(path->text), "%.*s", (int)left, name);
		return;
	}
	memcpy(path->text, "...", start);
	path->text[at] = '\0';
	for (uint32_t depth = 1; at > start; depth++) {
		size_t length = strnlen(name, at - start - 1);

		at -= length + 1;
		path->text[at] = '/';
		memcpy(path->text + at + 1, name, length);
		name += length + 1;
		if (depth == mmap->root_depth)
			path->in_root = at;
	}
	/* Shared and huge anonymous memory has a file in name only. */
	if ((flags & WIRE_ANONYMOUS) || !strcmp(path->text, "/dev/zero") ||
	    ((flags & WIRE_UNLINKED) && !strcmp(path->text, "/anon_hugepage")))
		snprintf(path->text, sizeof(path->text), "//anon");
}

enum miss check_file(const struct producer *producer, int fd, const struct wire_file_id *id)
{
	void *page = mmap(NULL, WIRE_PAGE_SIZE, PROT_NONE, MAP_PRIVATE, fd, 0);

	if (page == MAP_FAILED)
		return MISS_FILE_UNREADABLE;
	enum wire_answer answer =
		producer__ask(producer, WIRE_QUERY_IS_FILE, (uintptr_t)page, (uintptr_t)id, 0, 0);

	munmap(page, WIRE_PAGE_SIZE);
	if (answer == WIRE_YES)
		return MISS_NONE;
	return answer == WIRE_CHANGED ? MISS_FILE_CHANGED : MISS_FILE_GONE;
}

struct search {
	const struct producer *producer;
	const struct wire_file_id *id;
	int fd;
	enum miss why;
};

/* Takes over `handle`, which may be a negative errno. */
static bool try_handle(struct search *search, int handle)
{
	AUTO(close) int owned = handle;
	struct stat info;

	if (owned == -EMFILE || owned == -ENFILE || owned == -EACCES)
		search->why = MISS_FILE_UNREADABLE;
	if (owned < 0 || fstat(owned, &info) || !S_ISREG(info.st_mode))
		return false;
	if ((uint64_t)info.st_size != search->id->size) {
		search->why = MISS_FILE_CHANGED;
		return false;
	}
	AUTO(close) int fd = reopen_regular(owned);
	enum miss why =
		fd < 0 ? MISS_FILE_UNREADABLE : check_file(search->producer, fd, search->id);

	if (why == MISS_NONE)
		search->fd = move_fd(&fd);
	else if (why != MISS_FILE_GONE)
		search->why = why;
	return why == MISS_NONE;
}

static PRINTF_LIKE(1, 2) int open_proc(const char *format, ...)
{
	char path[96];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return open_handle(AT_FDCWD, path, FOLLOW_LINKS);
}

static bool try_below_root(struct search *search, int32_t tid, const char *path)
{
	AUTO(close) int root = tid ? open_proc("/proc/%d/root", tid) : open_proc("/");

	return root >= 0 && try_handle(search, open_handle(root, path, NO_LINKS));
}

static bool try_paths(struct search *search, const struct wire_mmap *mmap, size_t size,
		      int32_t neighbour)
{
	struct mmap_path path;

	if (mmap->range.header.flags & (WIRE_UNLINKED | WIRE_PATH_CUT))
		return false;
	mmap_path__decode(&path, mmap, size);
	const char *in_root = path.text + path.in_root;

	return try_below_root(search, mmap->range.header.tid, in_root) ||
	       (neighbour && try_below_root(search, neighbour, in_root)) ||
	       try_below_root(search, 0, path.text) ||
	       (path.in_root && try_below_root(search, 0, in_root));
}

int copy_from_users_mount(const struct wire_mmap *mmap)
{
	int32_t tid = mmap->range.header.tid;
	AUTO(close) int process = open_proc("/proc/%d", tid);
	AUTO(close)
	int handle = open_proc("/proc/%d/map_files/%llx-%llx", tid, mmap->vma_start, mmap->vma_end);
	struct statfs system;
	struct stat owner;

	if (handle < 0 || fstatfs(handle, &system) || system.f_type != FUSE_SUPER_MAGIC ||
	    fstat(process, &owner) || !owner.st_uid)
		return -1;
	return copy_as_user(handle, &(struct user_file){ owner.st_uid, owner.st_gid,
							 mmap->file.inode, mmap->file.size });
}

int locate_file(const struct producer *producer, const struct wire_mmap *mmap, size_t size,
		int32_t neighbour, enum miss *why)
{
	struct search search = { producer, &mmap->file, -1, MISS_FILE_GONE };
	const struct wire_header *header = &mmap->range.header;
	const int32_t tasks[] = { header->tid, header->pid };

	/* The thread may have gone, and so may the leader. */
	for (size_t i = 0; i < 1U + (tasks[0] != tasks[1]); i++) {
		if (try_handle(&search, open_proc("/proc/%d/map_files/%llx-%llx", tasks[i],
						  mmap->vma_start, mmap->vma_end)))
			return search.fd;
	}
	if (try_paths(&search, mmap, size, neighbour))
		return search.fd;
	/* A last chance, which says nothing about why the others failed. */
	*why = search.why;
	try_handle(&search, open_proc("/proc/%d/exe", header->tid));
	return search.fd;
}
