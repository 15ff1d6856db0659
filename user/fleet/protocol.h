/*
 * What differs from one kind of server to the next: how an interval becomes requests, and what an
 * answer means. The backlog, the pauses, the credentials and the counts are the same for all.
 */
#pragma once

#include "base/bytes.h"
#include "base/pairs.h"
#include "fleet/http.h"
#include "output/sample_types.h"
#include "recording/reader.h"

/*
 * Pyroscope's default limits, which also bind behind a Collector: half of its burst size, and
 * validation.max-profile-stacktrace-samples.
 */
#define DEFAULT_PART_LIMITS ((struct part_limits){ MIB, 16000 })

/* An interval is a list of items, which is the same whenever it is read. */
struct packing {
	struct reader *reader;
	const struct pairs *labels; /* the user's */
	size_t done; /* items to leave out */
	struct part_limits limits;
	bool may_compress;
};

struct push_request {
	struct bytes body; /* empty if its item is too large to be sent */
	bool is_gzip;
	size_t end; /* the index after its last item */
};

/* Zeroed is empty. */
struct push_requests {
	struct push_request *items;
	size_t count, capacity;
};

enum verdict {
	VERDICT_ACCEPTED,
	VERDICT_WARNED, /* accepted, with a remark */
	VERDICT_PARTLY_REJECTED,
	VERDICT_LATER, /* the server is down or busy */
	VERDICT_MISCONFIGURED, /* the address or the credentials are wrong, whatever is sent */
	VERDICT_FAILED, /* the server has a fault, and the protocol forbids another try */
	VERDICT_TOO_LARGE, /* its items may do in smaller requests */
	VERDICT_EXPIRED,
	VERDICT_REJECTED, /* this request will never do */
};

struct protocol {
	const char *flag;
	const char *path; /* under the server's base address */
	const char *headers; /* each ends in a newline */
	const char *mark_format; /* tells whose items a mark counts; see pusher.c */
	uint64_t max_age_ns; /* unless the user gives one; 0 for no limit */
	/* NULL, or what is wrong with the label. */
	const char *(*add_label)(struct pairs *labels, const char *name, const char *value);
	/* Reads the recording to its end. Failures are reported. */
	int (*pack)(const struct packing *packing, struct push_requests *requests);
	/* Leaves the server's words in the reply's text. */
	enum verdict (*judge)(struct http_reply *reply);
};

extern const struct protocol pyroscope_protocol, otlp_protocol;

/* Takes `NAME=VALUE`. NULL, or what is wrong with it. */
const char *protocol__add_label(const struct protocol *protocol, struct pairs *labels,
				const char *text);
void push_requests__release(struct push_requests *requests);

static inline void push_requests__release_auto(struct push_requests *requests)
{
	push_requests__release(requests);
}

static inline bool verdict__was_received(enum verdict verdict)
{
	return verdict <= VERDICT_PARTLY_REJECTED;
}

/* For `pack`: delivers the recording's events, with the frames that a report shows by default. */
int packing__read(const struct packing *packing, struct catalog *catalog, struct sink *sink);
/* For `judge`: whether the answer shows that the request never reached a profile store. */
bool is_misdirected(const struct http_reply *reply);
/* For `judge`: the verdict on a request that is refused for what it holds. */
enum verdict verdict_on_refusal(const struct http_reply *reply);
