#include "web/server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <inttypes.h>
#include <nettle/memops.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/log.h"
#include "output/json.h"
#include "output/memory_file.h"
#include "system/io.h"
#include "web/peer.h"

#define PREFIX_LENGTH 33 /* a slash and 128 bits in hex */
#define MAX_HEADERS_SIZE \
	(256 * KIB) /* a function's name is in the query, and cookies ignore ports */
#define TIMEOUT_S 60

struct server {
	struct event_base *base;
	struct evhttp *http;
	struct event *signals[2];
	struct handler *handler;
	struct trusted_users users;
	uint16_t port;
	char prefix[PREFIX_LENGTH + 1], url[80];
};

struct request {
	struct evhttp_request *http;
	struct evkeyvalq parameters;
};

const char *request__parameter(const struct request *request, const char *key)
{
	return evhttp_find_header(&request->parameters, key);
}

static void reply(struct request *request, int status, enum content_type type, const void *bytes,
		  size_t size)
{
	static const char *const always[][2] = {
		{ "Cache-Control", "no-store" },
		{ "Referrer-Policy", "no-referrer" },
		{ "X-Content-Type-Options", "nosniff" },
		{ "X-Frame-Options", "DENY" },
		{ "Cross-Origin-Resource-Policy", "same-origin" },
	};
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request->http);

	for (size_t i = 0; i < ARRAY_SIZE(always); i++)
		evhttp_add_header(headers, always[i][0], always[i][1]);
	evhttp_add_header(headers, "Content-Type",
			  type == CONTENT_HTML ? "text/html; charset=utf-8" : "application/json");
	if (evhttp_request_get_command(request->http) != EVHTTP_REQ_HEAD &&
	    evbuffer_add(evhttp_request_get_output_buffer(request->http), bytes, size))
		out_of_memory();
	evhttp_send_reply(request->http, status, NULL, NULL);
}

void request__reply(struct request *request, enum content_type type, const void *bytes, size_t size)
{
	reply(request, HTTP_OK, type, bytes, size);
}

void request__refuse(struct request *request, enum refusal status, const char *why)
{
	struct memory_file file;

	memory_file__open(&file);
	struct json json = { .out = file.stream };

	json__open(&json, NULL, '{');
	json__string(&json, "error", why);
	json__close(&json, '}');
	AUTO(free) char *text = memory_file__close(&file);

	reply(request, (int)status, CONTENT_JSON, text, file.size);
}

/* Another site's name may be made to lead here. Any port will do, since ssh may have changed it. */
static bool is_own_host(const char *host)
{
	static const char *const names[] = { "127.0.0.1", "localhost", "[::1]" };

	for (size_t i = 0; host && i < ARRAY_SIZE(names); i++) {
		if (strncasecmp(host, names[i], strlen(names[i])))
			continue;
		const char *port = host + strlen(names[i]);

		return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
	}
	return false;
}

/* What follows the secret, or NULL. */
static const char *after_prefix(const struct server *server, const char *path)
{
	if (!path || strlen(path) < PREFIX_LENGTH ||
	    !memeql_sec(path, server->prefix, PREFIX_LENGTH))
		return NULL;
	return path + PREFIX_LENGTH;
}

static void on_request(struct evhttp_request *http, void *context)
{
	struct server *server = context;
	const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(http);
	const char *rest = after_prefix(server, evhttp_uri_get_path(uri));
	int fd = bufferevent_getfd(
		evhttp_connection_get_bufferevent(evhttp_request_get_connection(http)));
	struct request request = { http };

	if (!is_own_host(evhttp_find_header(evhttp_request_get_input_headers(http), "Host"))) {
		request__refuse(&request, REFUSE_FORBIDDEN,
				"This page is served only as 127.0.0.1 or localhost.");
	} else if (!rest || (*rest && *rest != '/')) {
		request__refuse(&request, REFUSE_NOT_FOUND,
				"Use the whole address that `truestack view` printed.");
	} else if (!trusted_users__own_peer(&server->users, fd)) {
		request__refuse(&request, REFUSE_FORBIDDEN,
				"This page is served only to the user who ran `truestack view`.");
	} else if (!*rest) {
		/* The page's own requests are relative to it, so it needs its slash. */
		AUTO(free) char *page = xasprintf("%s/", server->prefix);

		evhttp_add_header(evhttp_request_get_output_headers(http), "Location", page);
		reply(&request, HTTP_MOVETEMP, CONTENT_HTML, "", 0);
	} else if (evhttp_parse_query_str(evhttp_uri_get_query(uri) ?: "", &request.parameters)) {
		request__refuse(&request, REFUSE_BAD_REQUEST, "The query is malformed.");
	} else {
		server->handler->handle(server->handler, rest + 1, &request);
		evhttp_clear_headers(&request.parameters);
	}
}

static void on_signal(evutil_socket_t number, short what, void *base)
{
	event_base_loopbreak(base);
}

static void on_message(int severity, const char *message)
{
	log_debug("libevent: %s", message);
}

static int listen_on(struct server *server, uint16_t port)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	struct evconnlistener *listener = evconnlistener_new_bind(
		server->base, NULL, NULL,
		LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_CLOSE_ON_FREE, -1,
		(struct sockaddr *)&address, sizeof(address));
	socklen_t size = sizeof(address);

	if (!listener)
		return log_fail(-errno, "cannot listen on port %u of 127.0.0.1: %m%s", port,
				port ? "; choose another, or leave out --port" : "");
	if (!evhttp_bind_listener(server->http, listener))
		out_of_memory();
	if (getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &size))
		return log_fail(-errno, "cannot find the port to listen on: %m");
	server->port = ntohs(address.sin_port);
	return 0;
}

int server__new(uint16_t port, struct server **out)
{
	AUTO(server__free) struct server *server = xcalloc(1, sizeof(*server));
	uint64_t secret[2];

	raise_descriptor_limit();
	event_set_log_callback(on_message);
	if (getrandom(secret, sizeof(secret), 0) != sizeof(secret) ||
	    !(server->base = event_base_new()) || !(server->http = evhttp_new(server->base)))
		return log_fail(-EIO, "cannot start a web server: %m");
	evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(server->http, MAX_HEADERS_SIZE);
	evhttp_set_max_body_size(server->http, 0);
	evhttp_set_timeout(server->http, TIMEOUT_S);
	evhttp_set_gencb(server->http, on_request, server);
	server->users = trusted_users__find();
	int err = listen_on(server, port);

	if (err)
		return err;
	snprintf(server->prefix, sizeof(server->prefix), "/%016" PRIx64 "%016" PRIx64, secret[0],
		 secret[1]);
	snprintf(server->url, sizeof(server->url), "http://127.0.0.1:%u%s/", server->port,
		 server->prefix);
	*out = MOVE(server);
	return 0;
}

void server__free(struct server *server)
{
	if (!server)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(server->signals); i++)
		if (server->signals[i])
			event_free(server->signals[i]);
	if (server->http)
		evhttp_free(server->http);
	if (server->base)
		event_base_free(server->base);
	free(server);
}

const char *server__url(const struct server *server)
{
	return server->url;
}

unsigned int server__port(const struct server *server)
{
	return server->port;
}

void server__catch_signals(struct server *server)
{
	static const int numbers[] = { SIGINT, SIGTERM };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		server->signals[i] =
			evsignal_new(server->base, numbers[i], on_signal, server->base);
		if (!server->signals[i] || event_add(server->signals[i], NULL))
			out_of_memory();
	}
	signal(SIGPIPE, SIG_IGN);
}

int server__run(struct server *server, struct handler *handler)
{
	server->handler = handler;
	return event_base_dispatch(server->base) < 0 ? log_fail(-EIO, "the web server failed: %m")
						     : 0;
}
