/* A thread that sends the folder's unsent recordings, oldest first, while profiling goes on. */
#pragma once

#include "fleet/spool.h"
#include "fleet/uplink.h"

struct push_options {
	struct pairs labels;
	bool may_compress;
	uint64_t max_age_ns; /* 0 for no limit */
};

struct push_counts {
	uint64_t backlog, delivered, expired, rejected, unreadable; /* intervals */
	uint64_t requests, failures;
	uint64_t success_realtime_ns, curl_cpu_ns;
};

struct pusher;

/* The arguments must outlive the pusher, which alone uses `uplink`. Failures are reported. */
int pusher__start(const struct push_options *options, const struct spool *spool,
		  struct uplink *uplink, struct pusher **out);
/* Stops it at once, if pusher__finish has not. */
void pusher__free(struct pusher *pusher);
DEFINE_AUTO(pusher__free, struct pusher)

/* A recording has been finished. */
void pusher__wake(struct pusher *pusher);
/* Sends what is left, until a request fails or the time is up, and ends the thread. */
void pusher__finish(struct pusher *pusher, uint64_t patience_ns);
struct push_counts pusher__counts(struct pusher *pusher);
