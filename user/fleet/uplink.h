/* The connection to the server: sends one request, judges the answer, and reports what is news. */
#pragma once

#include "fleet/credentials.h"
#include "fleet/protocol.h"

struct uplink_options {
	const struct protocol *protocol;
	const char *url;
	bool url_is_whole; /* else the protocol's path is added, unless it is there */
	const char *tenant, *ca_file, *certificate_file, *key_file; /* may be NULL */
	struct credentials credentials;
	uint64_t timeout_ns; /* 0 for the default */
};

/* NULL, or what is wrong with the address. It never quotes the address, which may hold a secret. */
const char *uplink__check_url(const char *url);
/* Reports a file that cannot be read, and the flag or variable that gave it. It may be NULL. */
int uplink__check_file(const char *setting, const char *path);

struct uplink_result {
	enum verdict verdict;
	uint64_t pause_ns; /* before the next try, after VERDICT_LATER; grows with each failure */
	uint64_t asked_ns; /* the part of that which the server demands */
	uint64_t curl_cpu_ns;
};

struct uplink;

/* Loads the credentials and looks for curl, or reports why not. `options` must outlive it. */
int uplink__new(struct uplink_options *options, struct uplink **out);
void uplink__free(struct uplink *uplink);
DEFINE_AUTO(uplink__free, struct uplink)

const struct protocol *uplink__protocol(const struct uplink *uplink);
struct uplink_result uplink__send(struct uplink *uplink, const struct push_request *request);
/* From another thread: makes this request and all later ones fail at once. */
void uplink__cancel(struct uplink *uplink);
