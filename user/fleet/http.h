/* One POST, made by the user's curl. Headers and body reach it as descriptors, never as arguments.
 */
#pragma once

#include "base/util.h"

struct http_request {
	const char *url;
	const char *headers; /* each ends in a newline */
	const void *body;
	size_t body_size;
	const char *ca_file, *certificate_file; /* may be NULL */
	uint64_t timeout_ns;
	int cancel_fd; /* once it is readable, the request is abandoned */
};

struct http_reply {
	int status; /* 0 if none came */
	uint64_t retry_after_s; /* 0 if the server did not say */
	uint64_t cpu_ns; /* curl's */
	char text[32768]; /* the start of the body, or why there is no status; not safe to show */
};

/* Reports that curl cannot be run, and the way out. */
int http__check(void);
/* Reports nothing: every failure is in the reply. */
void http__post(const struct http_request *request, struct http_reply *reply);
/* `text` holds what `curl --include` printed; leaves the final response's body there. */
void http_reply__parse(struct http_reply *reply);
