/*
 * An HTTP server for one person. A request must pass three checks, since other users and other web
 * sites can reach 127.0.0.1 too: who owns the connection, the Host header, and a secret in the
 * path.
 */
#pragma once

#include "base/util.h"

struct request;

enum content_type {
	CONTENT_HTML,
	CONTENT_JSON,
};

/* Embed this. `name` is the path after the secret: "" for the page itself. It must reply once. */
struct handler {
	void (*handle)(struct handler *handler, const char *name, struct request *request);
};

/* The decoded value in the query, or NULL. */
const char *request__parameter(const struct request *request, const char *key);
void request__reply(struct request *request, enum content_type type, const void *bytes,
		    size_t size);

enum refusal {
	REFUSE_BAD_REQUEST = 400,
	REFUSE_FORBIDDEN = 403,
	REFUSE_NOT_FOUND = 404,
};

/* Replies with `{"error": why}`. */
void request__refuse(struct request *request, enum refusal status, const char *why);

struct server;

/*
 * Takes a port of 127.0.0.1, or any for 0, but reads no request yet. Whoever we run for now may
 * connect later, whatever user we have become by then. Reports its failures.
 */
int server__new(uint16_t port, struct server **out);
void server__free(struct server *server);
DEFINE_AUTO(server__free, struct server)

const char *server__url(const struct server *server);
unsigned int server__port(const struct server *server);
/* From now on, SIGINT and SIGTERM end server__run instead of the process. */
void server__catch_signals(struct server *server);
/* Reports its failures. */
int server__run(struct server *server, struct handler *handler);
