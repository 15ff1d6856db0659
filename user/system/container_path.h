/* What a cgroup's path alone tells about the container and the pod that it belongs to. */
#pragma once

#include "base/util.h"

#define CONTAINER_ID_LENGTH 64
#define CONTAINER_SHORT_ID_LENGTH 12
#define POD_UID_LENGTH 36

/* Of the outermost container: what lies below it was named by its own processes. Unknown is "". */
struct container_path {
	const char *runtime; /* `docker`, `lxc`; `kubepods` or `container` if only an id shows */
	char id[CONTAINER_ID_LENGTH + 1];
	char name[256]; /* where the runtime uses a name in place of an id */
	char pod_uid[POD_UID_LENGTH + 1];
	uint32_t user; /* whose part of the hierarchy it is in; that user chooses the path */
	size_t length, pod_length; /* of the path up to the container's and the pod's own cgroups */
};

struct container_path container_path__parse(const char *path);
/* `docker:0123456789ab` or `lxc:web`, which the caller frees; NULL outside containers. */
char *container_path__label(const struct container_path *where);
