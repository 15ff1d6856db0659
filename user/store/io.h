/* Descriptors of files that other users may control. All of these fail without a message. */
#pragma once

#include <dirent.h>

#include "base/util.h"

/*
 * Opens a regular file for reading: never a FIFO, a device, or a file of /proc or /sys. Unless
 * `root` is AT_FDCWD, the path and its links stay below that folder.
 */
int open_regular(int root, const char *path);
/* A folder below `root` likewise; NULL and errno on failure. */
DIR *list_folder(int root, const char *path);
DEFINE_AUTO(closedir, DIR)
/* A new, independent descriptor of an open file, if this thread's rights allow it. */
int reopen_for_reading(int fd);
/* An empty file without a name, on disk if possible. */
int scratch_file(void);
/* A scratch file with the rest of a stream in it, positioned at its start. */
int spool(int fd);
/* Lets this process keep as many descriptors as it may. */
void raise_descriptor_limit(void);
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
