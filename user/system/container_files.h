/* Finds a container's names in the files that its runtime and the kubelet keep. This may block. */
#pragma once

#include "system/container_names.h"

/* The machine's root folder, also from inside a container that shares its pids. The caller closes
 * it. */
int container_files__open_root(void);
/*
 * Paths and their links stay below `root`. True if there is nothing more to learn: otherwise
 * `names` may still hold the pod's, and a later call may find the rest.
 */
bool container_files__read(int root, const struct container_path *where,
			   struct container_names *names);
