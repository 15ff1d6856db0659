/* Files that only their user may read, even to root: those on a user's own FUSE mount. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

struct user_file {
	uid_t uid;
	gid_t gid;
	uint64_t inode, size;
};

/*
 * A scratch file with the contents behind `handle`, if they have this inode number and size; else a
 * negative errno. A child with nothing but the user's rights reads them. May block.
 */
int copy_as_user(int handle, const struct user_file *file);
