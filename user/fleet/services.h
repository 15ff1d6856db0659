/* Turns a recording into pprof profiles: one for each service and event, in parts if it is large.
 */
#pragma once

#include "base/vec.h"
#include "model/model.h"
#include "recording/reader.h"

struct service_profile {
	char *service;
	char *type; /* Pyroscope's name for what was sampled */
	char *gzip;
	size_t gzip_size, plain_size;
};

/* The same recording always gives the same list. Zeroed is empty. */
struct service_profiles {
	struct service_profile *items;
	size_t count, capacity;
};

/* A part ends once it has reached either. */
struct part_limits {
	size_t plain_size, stacks;
};

/* Reads the recording to its end. Failures are reported. */
/* With `only_service`, every sample counts as that one's. */
int service_profiles__read(struct service_profiles *profiles, struct reader *reader,
			   struct part_limits limits, const char *only_service);
void service_profiles__release(struct service_profiles *profiles);

static inline void service_profiles__release_auto(struct service_profiles *profiles)
{
	service_profiles__release(profiles);
}

/*
 * The container or the systemd unit that a cgroup belongs to, which the caller frees. NULL if it is
 * neither, or a unit made for the occasion, such as a login session.
 */
char *service_of_cgroup(const char *path);
