#include "fleet/uplink.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/u64map.h"
#include "fleet/http.h"

#define DEFAULT_TIMEOUT_NS (30 * NS_PER_SEC)
#define FIRST_PAUSE_NS NS_PER_SEC
#define LONGEST_PAUSE_NS (60 * NS_PER_SEC)
#define LONGEST_RETRY_AFTER_S 300

struct uplink {
	struct uplink_options *options;
	char *url;
	int cancel_fd;
	uint64_t pause_ns; /* the latest; 0 while all is well */
	struct u64map told; /* by status: a bit for each verdict that has been reported */
	struct http_reply reply;
};

static const char *after_scheme(const char *url)
{
	bool is_known = !strncasecmp(url, "http://", strlen("http://")) ||
			!strncasecmp(url, "https://", strlen("https://"));

	return is_known ? strchr(url, '/') + 2 : NULL;
}

const char *uplink__check_url(const char *url)
{
	const char *host = after_scheme(url);

	if (strchr(url, '@'))
		return "it must hold no credentials, since every user can read a command line; use --push-user and --push-password-file";
	if (!host || !*host || *host == '/')
		return "it must be like http://HOST:PORT or https://HOST/PREFIX";
	for (const char *at = url; *at; at++)
		if ((uint8_t)*at <= ' ' || *at == '?' || *at == '#')
			return "it must be the server's base address, without spaces, ? or #";
	return NULL;
}

static bool is_in_the_clear(const char *url)
{
	static const char *const local[] = { "127.", "localhost", "[::1]" };

	for (size_t i = 0; i < ARRAY_SIZE(local); i++)
		if (!strncmp(after_scheme(url), local[i], strlen(local[i])))
			return false;
	return url[strlen("http")] == ':';
}

static char *push_url(const struct uplink_options *options)
{
	const char *base = options->url, *path = options->protocol->path;
	size_t length = strlen(base);

	if (options->url_is_whole)
		return xstrdup(base);
	while (base[length - 1] == '/')
		length--;
	return xasprintf("%.*s%s", (int)length, base, strstr(base, path) ? "" : path);
}

int uplink__check_file(const char *setting, const char *path)
{
	if (path && access(path, R_OK))
		return log_fail(-errno, "cannot read %s, given to %s: %m", path, setting);
	return 0;
}

int uplink__new(struct uplink_options *options, struct uplink **out)
{
	int err = credentials__load(&options->credentials);

	err = err ?: uplink__check_file("--push-ca", options->ca_file);
	err = err ?: uplink__check_file("--push-cert", options->certificate_file);
	err = err ?: http__check(options->protocol->flag);
	if (err)
		return err;
	int cancel_fd = eventfd(0, EFD_CLOEXEC);

	if (cancel_fd < 0)
		return log_fail(-errno, "cannot prepare to push: %m");
	if (credentials__authorize(&options->credentials) && is_in_the_clear(options->url))
		log_warning("%s is not encrypted, so the secret can be read on its way; use https",
			    options->url);
	*out = xcalloc(1, sizeof(**out));
	(*out)->options = options;
	(*out)->url = push_url(options);
	(*out)->cancel_fd = cancel_fd;
	return 0;
}

void uplink__free(struct uplink *uplink)
{
	if (!uplink)
		return;
	close(uplink->cancel_fd);
	u64map__clear(&uplink->told);
	free(uplink->url);
	free(uplink);
}

void uplink__cancel(struct uplink *uplink)
{
	eventfd_write(uplink->cancel_fd, 1);
}

static char *headers_of(const struct uplink_options *options, const struct push_request *request)
{
	AUTO(free) char *secrets = credentials__headers(&options->credentials);
	AUTO(free)
	char *tenant = options->tenant ? xasprintf("X-Scope-OrgID: %s\n", options->tenant) : NULL;

	return xasprintf("%s%sUser-Agent: truestack/" STRINGIFY(TRUESTACK_VERSION) "\n%s%s",
			 options->protocol->headers,
			 request->is_gzip ? "Content-Encoding: gzip\n" : "", tenant ?: "", secrets);
}

static void report_answer(struct uplink *uplink, enum verdict verdict)
{
	static const char *const sequels[] = {
		[VERDICT_WARNED] = "the profiles were accepted",
		[VERDICT_PARTLY_REJECTED] = "the rest were accepted, and none is sent again",
		[VERDICT_LATER] = "profiles wait on disk and go out later",
		[VERDICT_MISCONFIGURED] =
			"check the address, the credentials and --push-tenant; profiles wait on disk until a later one is accepted",
		[VERDICT_FAILED] = "such profiles wait on disk until the agent's next start",
		[VERDICT_TOO_LARGE] = "the requests are made smaller, as far as they can be",
		[VERDICT_EXPIRED] =
			"check both clocks and --push-max-age; such profiles are not sent again",
		[VERDICT_REJECTED] = "such profiles are not sent again",
	};
	struct http_reply *reply = &uplink->reply;
	char status[32] = "";

	if (u64map__get(&uplink->told, reply->status) & 1U << verdict)
		return;
	u64map__set(&uplink->told, reply->status,
		    u64map__get(&uplink->told, reply->status) | 1U << verdict);
	if (reply->status / 100 == 2 && verdict == VERDICT_MISCONFIGURED)
		snprintf(reply->text, sizeof(reply->text), "with a web page, which is no receipt");
	credentials__redact(&uplink->options->credentials, reply->text);
	reply->text[strcspn(reply->text, "\r\n")] = 0;
	if (reply->status)
		snprintf(status, sizeof(status), "HTTP %d%s", reply->status,
			 *reply->text ? " " : "");
	log_warning("%s %s: %s%.500s; %s",
		    verdict__was_received(verdict) ? "a push had a remark from" : "cannot push to",
		    uplink->options->url, status, reply->text, sequels[verdict]);
}

/* The next outage is news again. A rejection is not: other requests succeed all along. */
static void report_success(struct uplink *uplink)
{
	struct u64map before = uplink->told;
	bool was_failing = false;

	uplink->told = (struct u64map){ 0 };
	u64map_for_each(entry, &before) {
		if (entry->value & (1U << VERDICT_LATER | 1U << VERDICT_MISCONFIGURED))
			was_failing = true;
		else
			u64map__set(&uplink->told, entry->key, entry->value);
	}
	u64map__clear(&before);
	if (was_failing)
		log_info("Pushing to %s works again.", uplink->options->url);
}

/* Between half of the doubled pause and all of it, so that a fleet does not return in step. */
static uint64_t next_pause(struct uplink *uplink)
{
	uplink->pause_ns = min_u64(max_u64(2 * uplink->pause_ns, FIRST_PAUSE_NS), LONGEST_PAUSE_NS);
	return uplink->pause_ns - hash_u64(realtime_ns()) % (uplink->pause_ns / 2);
}

struct uplink_result uplink__send(struct uplink *uplink, const struct push_request *request)
{
	struct uplink_options *options = uplink->options;

	credentials__refresh(&options->credentials);
	AUTO(free) char *headers = headers_of(options, request);

	http__post(&(struct http_request){ uplink->url, headers, request->body.items,
					   request->body.count, options->ca_file,
					   options->certificate_file, options->key_file,
					   options->timeout_ns ?: DEFAULT_TIMEOUT_NS,
					   uplink->cancel_fd },
		   &uplink->reply);
	struct uplink_result result = {
		.verdict = options->protocol->judge(&uplink->reply),
		.curl_cpu_ns = uplink->reply.cpu_ns,
	};

	if (result.verdict == VERDICT_LATER) {
		result.asked_ns =
			min_u64(uplink->reply.retry_after_s, LONGEST_RETRY_AFTER_S) * NS_PER_SEC;
		result.pause_ns = max_u64(result.asked_ns, next_pause(uplink));
	} else {
		uplink->pause_ns = 0;
	}
	if (verdict__was_received(result.verdict))
		report_success(uplink);
	if (result.verdict != VERDICT_ACCEPTED)
		report_answer(uplink, result.verdict);
	return result;
}

const struct protocol *uplink__protocol(const struct uplink *uplink)
{
	return uplink->options->protocol;
}
