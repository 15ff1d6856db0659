/*
 * Opening the very file that an MMAP described, whatever has happened to its path since.
 *
 * BPF cannot pin a file, so an MMAP carries the file's identity and a path. The file is opened
 * through map_files or inside the process's root, and the query program tells whether it is the
 * same inode. One that is overwritten in place after it was read keeps its first names.
 */
#pragma once

#include "capture/producer.h"

struct mmap_path {
	char text[WIRE_TEXT_MAX + 2 * WIRE_NAME_MAX]; /* from the root of its mount namespace */
	size_t in_root; /* where the part below the process's own root begins */
};

/* As events spell it: a path, the name of one of the kernel's mappings, or `//anon`. */
void mmap_path__decode(struct mmap_path *path, const struct wire_mmap *mmap, size_t size);

/*
 * A descriptor of the file, or -1 and the reason. `neighbour` is another process in the same mount
 * namespace, or 0. May block for as long as the file system likes.
 */
int locate_file(const struct producer *producer, const struct wire_mmap *mmap, size_t size,
		int32_t neighbour, enum miss *why);
/* A copy of the file, if it is on a FUSE mount that only its user may read; else negative. */
int copy_from_users_mount(const struct wire_mmap *mmap);
/* MISS_NONE if the open file is still, by identity, size and mtime, the one described. */
enum miss check_file(const struct producer *producer, int fd, const struct wire_file_id *id);
