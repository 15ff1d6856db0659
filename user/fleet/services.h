/* Turns a recording into pprof profiles: one for each origin and event, in parts if it is large. */
#pragma once

#include "fleet/protocol.h"
#include "profile/origins.h"

struct service_profile {
	struct origin origin;
	char *type; /* Pyroscope's name for what was sampled */
	struct bytes gzip;
	size_t plain_size;
};

/* The same recording always gives the same list. Zeroed is empty. */
struct service_profiles {
	struct service_profile *items;
	size_t count, capacity;
	struct origins *origins;
};

/* Reads the recording to its end. Failures are reported. */
int service_profiles__read(struct service_profiles *profiles, const struct packing *packing);
void service_profiles__release(struct service_profiles *profiles);

static inline void service_profiles__release_auto(struct service_profiles *profiles)
{
	service_profiles__release(profiles);
}
