/* Descriptors of files that other users may control. All of these fail without a message. */
#pragma once

#include <dirent.h>

#include "base/util.h"

enum links {
	FOLLOW_LINKS,
	NO_FINAL_LINK, /* gives the link itself */
	NO_LINKS
};

/*
 * Opening a FIFO, a device, or a file of /proc or /sys can block or have effects. So a path is
 * first followed to a handle, which cannot read, but can be examined. Unless `root` is AT_FDCWD,
 * the path and its links stay below that folder.
 */
int open_handle(int root, const char *path, enum links links);
/*
 * A new descriptor for reading, with this thread's rights, from a handle or a descriptor, which
 * stays open. -ENOEXEC or -EISDIR unless it is a regular file. A negative `handle` is passed on.
 */
int reopen_regular(int handle);
/* Both steps. */
int open_regular(int root, const char *path);
/* A folder below `root` likewise; NULL and errno on failure. */
DIR *list_folder(int root, const char *path);
DEFINE_AUTO(closedir, DIR)
bool is_same_file(int fd, int other_fd);
/* An empty file without a name, on disk if possible. */
int scratch_file(void);
/* A scratch file with the rest of a stream in it, positioned at its start. */
int spool(int fd);
/* Lets this process keep as many descriptors as it may. */
void raise_descriptor_limit(void);
/* How many it may keep now. */
uint64_t descriptor_limit(void);
bool is_device(int fd);
/* 0 on failure. */
uint64_t file_size(int fd);

int write_all(int fd, const void *bytes, size_t size);

/* Takes the next piece of a file. A negative errno ends the reading. */
typedef int consume_fn(void *context, const void *bytes, size_t size);
/* Passes on a range, without moving the file's position. -EIO if the file ends early. */
int read_range(int fd, uint64_t file_off, uint64_t size, consume_fn *consume, void *context);
/* A consumer whose context points to a descriptor. */
int consume_into_fd(void *fd, const void *bytes, size_t size);
