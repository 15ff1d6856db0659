/* Pyroscope's push API: push.v1.PusherService/Push, as a unary call of the Connect protocol. */
#pragma once

#include "fleet/services.h"
#include "output/pprof_wire.h"

#define PYROSCOPE_PUSH_PATH "/push.v1.PusherService/Push"
#define PYROSCOPE_CONTENT_TYPE "application/proto"
/* The default of validation.reject-older-than. */
#define PYROSCOPE_MAX_AGE_NS (3600 * NS_PER_SEC)
/*
 * The default of distributor.ingestion-burst-size-mb, in uncompressed bytes. It binds before the
 * 4 MiB of validation.max-profile-size-bytes does: a larger request gets 429 for ever.
 */
#define PYROSCOPE_MAX_REQUEST (2 * MIB)
/* The second is the default of validation.max-profile-stacktrace-samples. */
#define PYROSCOPE_PART_LIMITS ((struct part_limits){ PYROSCOPE_MAX_REQUEST / 2, 16000 })

/* The user's own, each `NAME=VALUE`. */
struct series_labels {
	const char **items;
	size_t count, capacity;
};

/* NULL, or what is wrong with the label. `text` must outlive the list. */
const char *series_labels__add(struct series_labels *labels, const char *text);
/* The value for a name, which may be followed by `=` and more; NULL if there is none. */
const char *series_labels__find(const struct series_labels *labels, const char *name);

/*
 * Makes `body` a request with the profiles from `first` on that fit, at least one. Returns the
 * index after its last.
 */
size_t pyroscope__request(const struct service_profiles *profiles, size_t first, const char *host,
			  const struct series_labels *labels, struct bytes *body);

enum verdict {
	VERDICT_ACCEPTED,
	VERDICT_LATER, /* the server is down, busy or failing */
	VERDICT_MISCONFIGURED, /* the address or the credentials are wrong, whatever is sent */
	VERDICT_EXPIRED,
	VERDICT_REJECTED, /* this request will never do */
};

/* A status of 0 stands for no answer. */
enum verdict pyroscope__verdict(int status, const char *message);
