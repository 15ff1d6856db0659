/* What a container is called by its runtime and by Kubernetes, and the ways of spelling that. */
#pragma once

#include "system/container_path.h"

/* Unknown is "". Zeroed is empty. */
struct container_names {
	char runtime[16];
	char name[256]; /* "" for a pod's sandbox, and for what else runs beside its containers */
	char image[256];
	char namespace[64], pod[256];
	char group[256]; /* what Compose or Swarm calls all its replicas */
};

static inline bool container_names__known(const struct container_names *names)
{
	return *names->name || *names->pod;
}

/*
 * As samples and recordings hold them: the fields in order, separated by tabs, and "" if nothing is
 * known. The caller frees it.
 */
char *container_names__pack(const struct container_names *names);
/* Takes any text, or NULL. The result is safe to show. */
struct container_names container_names__unpack(const char *text);

/* These two give NULL if nothing is known. The caller frees the result. */
/* `NAMESPACE/POD/CONTAINER`, or `docker:NAME`. */
char *container_names__label(const struct container_names *names);
/* The same for every replica and restart: `NAMESPACE/WORKLOAD/CONTAINER`, or `docker:GROUP`. */
char *container_names__service(const struct container_names *names, const char *pod_uid);

/* The pod by its name or its workload's, alone or after `NAMESPACE/`. */
bool container_names__match_pod(const struct container_names *names, const char *pod_uid,
				const char *pattern);
/* The container by its name, its label or its service, with or without `NAMESPACE/`. */
bool container_names__match_container(const struct container_names *names, const char *pod_uid,
				      const char *pattern);
/* Either of those, or the namespace. */
bool container_names__match(const struct container_names *names, const char *pod_uid,
			    const char *pattern);
