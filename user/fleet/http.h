/* One POST, made by the user's curl. Headers and body reach it as descriptors, never as arguments.
 */
#pragma once

#include "base/util.h"

struct http_request {
	const char *url;
	const char *headers; /* each ends in a newline */
	const void *body;
	size_t body_size;
	const char *ca_file, *certificate_file, *key_file; /* may be NULL */
	uint64_t timeout_ns;
	int cancel_fd; /* once it is readable, the request is abandoned */
};

enum body_type {
	BODY_OTHER,
	BODY_PROTOBUF,
	BODY_HTML,
};

struct http_reply {
	int status; /* 0 if none came */
	uint64_t retry_after_s; /* 0 if the server did not say */
	uint64_t cpu_ns; /* curl's */
	enum body_type type;
	size_t size; /* of the text, which may hold NULs and is followed by one */
	char text[32768]; /* the start of the body, or why there is no status; not safe to show */
};

/* Reports that curl cannot be run, and the way out. */
int http__check(const char *flag);
/* Reports nothing: every failure is in the reply. */
void http__post(const struct http_request *request, struct http_reply *reply);
/* `text` and `size` hold what `curl --include` printed; leaves the final response's body there. */
void http_reply__parse(struct http_reply *reply);
