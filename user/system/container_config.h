/* The runtimes' JSON files and the kubelet's file names. Nothing in them is trusted. */
#pragma once

#include "system/container_names.h"

#define CONTAINER_CONFIG_MAX_SIZE (2 * MIB)

enum container_config {
	CONFIG_CONTAINERD, /* a task's config.json */
	CONFIG_CRIO, /* a container's config.json */
	CONFIG_DOCKER, /* config.v2.json */
	CONFIG_PODMAN, /* containers.json, which lists them all */
	CONFIG_COUNT
};

/* All of these give false, and leave `names` alone, unless the input names that container or pod.
 */
bool container_config__read(enum container_config kind, const char *text, size_t size,
			    const struct container_path *where, struct container_names *names);
/* An entry of /var/log/containers: `POD_NAMESPACE_CONTAINER-ID.log`. */
bool container_config__read_log_link(const char *entry, const struct container_path *where,
				     struct container_names *names);
/* An entry of /var/log/pods: `NAMESPACE_POD_UID`. */
bool container_config__read_log_folder(const char *entry, const struct container_path *where,
				       struct container_names *names);
/* Docker's `data-root` from daemon.json, which the caller frees; or NULL. */
char *container_config__docker_root(const char *text, size_t size);
