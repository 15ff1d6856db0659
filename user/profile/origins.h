/* Where samples come from, as a server sorts them: by service, and by container. */
#pragma once

#include "event/event.h"

/* Unknown is "". All are safe to show. */
struct origin {
	const char *service; /* never ""; the same for a workload's replicas and restarts */
	const char *runtime, *container_id, *container, *image;
	const char *namespace, *pod, *pod_uid;
};

struct origins;

/* With `only_service`, which must outlive the table, that is every sample's service. */
struct origins *origins__new(const char *only_service);
void origins__free(struct origins *origins);
DEFINE_AUTO(origins__free, struct origins)

/* Takes every event of a stream. For a sample it gives its origin's id: 0, 1, 2 and so on. */
uint32_t origins__take(struct origins *origins, const struct event *event);
/* The strings live as long as the table. */
struct origin origins__get(const struct origins *origins, uint32_t id);
