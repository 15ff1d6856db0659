/*
 * Pyroscope's push API: push.v1.PusherService/Push, as a unary call of the Connect protocol. The
 * items are the profiles of services.h.
 */
#include <ctype.h>

#include "fleet/protocol.h"
#include "fleet/services.h"
#include "output/protobuf.h"

/*
 * The default of distributor.ingestion-burst-size-mb, in uncompressed bytes. It binds before the
 * 4 MiB of validation.max-profile-size-bytes does: a larger request gets 429 for ever.
 */
#define MAX_REQUEST (2 * MIB)
/* The server's default, less three that it may add; and less the three that are always ours. */
#define MAX_SERIES_LABELS 27
#define MAX_LABELS 24
#define MAX_NAME_LENGTH 1024
#define MAX_VALUE_LENGTH 2048
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define SHORT_ID_LENGTH 12

/* clang-format off */
enum {
	REQUEST_SERIES = 1,
	SERIES_LABEL = 1, SERIES_SAMPLE,
	LABEL_NAME = 1, LABEL_VALUE,
	SAMPLE_RAW_PROFILE = 1,
};
/* clang-format on */

static const char *add_label(struct pairs *labels, const char *name, const char *value)
{
	if (name[strspn(name, NAME_BYTES)] || isdigit((uint8_t)*name))
		return "a name has letters, digits and _, and does not start with a digit";
	if (!strncmp(name, "__", 2))
		return "names that start with __ are the server's";
	if (strlen(name) > MAX_NAME_LENGTH || strlen(value) > MAX_VALUE_LENGTH)
		return "a name has at most " STRINGIFY(
			MAX_NAME_LENGTH) " bytes, and a value " STRINGIFY(MAX_VALUE_LENGTH);
	if (labels->count == MAX_LABELS)
		return "there is room for " STRINGIFY(MAX_LABELS) " labels";
	pairs__set(labels, name, value);
	return NULL;
}

static void put_label(struct bytes *series, const char *name, const char *value)
{
	struct bytes label = { 0 };

	proto__text(&label, LABEL_NAME, name);
	proto__text(&label, LABEL_VALUE, value);
	proto__close(series, SERIES_LABEL, &label);
}

/* The id keeps a restarted container's two profiles of one interval from passing for copies. */
static void put_labels(struct bytes *series, const struct service_profile *profile,
		       const struct packing *packing)
{
	const char *host = reader__info(packing->reader)->hostname;
	AUTO(free) char *id = xstrndup(profile->origin.container_id, SHORT_ID_LENGTH);
	const char *const ours[][2] = {
		{ "__name__", *profile->type ? profile->type : "events" },
		{ "host", *host ? host : "[unknown]" },
		{ "service_name", profile->origin.service },
		{ "container_id", id },
		{ "namespace", profile->origin.namespace },
		{ "pod", profile->origin.pod },
		{ "container", profile->origin.container },
	};
	size_t count = packing->labels->count;

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		if (*ours[i][1] && !pairs__find(packing->labels, ours[i][0]) &&
		    count++ < MAX_SERIES_LABELS)
			put_label(series, ours[i][0], ours[i][1]);
	vec_for_each(label, packing->labels)
		put_label(series, label->name, label->value);
}

/* With the profiles from `first` on that fit, at least one. */
static struct push_request make_request(const struct service_profiles *profiles, size_t first,
					const struct packing *packing)
{
	struct push_request request = { .end = first };
	struct bytes series = { 0 }, sample = { 0 };

	/* A part is that large only if one stack is. */
	if (profiles->items[first].plain_size >= MAX_REQUEST - 128 * KIB)
		return (struct push_request){ .end = first + 1 };
	for (size_t plain_size = 0; request.end < profiles->count; request.end++) {
		const struct service_profile *profile = &profiles->items[request.end];

		put_labels(&series, profile, packing);
		plain_size += series.count + profile->plain_size;
		if (request.end > first && plain_size > packing->limits.plain_size)
			break;
		proto__bytes(&sample, SAMPLE_RAW_PROFILE, profile->gzip.items, profile->gzip.count);
		proto__close(&series, SERIES_SAMPLE, &sample);
		proto__nest(&request.body, REQUEST_SERIES, &series);
	}
	vec_free(&series);
	return request;
}

static int pack(const struct packing *packing, struct push_requests *requests)
{
	AUTO(service_profiles__release) struct service_profiles profiles = { 0 };
	int err = service_profiles__read(&profiles, packing);

	for (size_t at = packing->done; !err && at < profiles.count;) {
		struct push_request request = make_request(&profiles, at, packing);

		vec_push(requests, request);
		at = request.end;
	}
	return err;
}

static enum verdict judge(struct http_reply *reply)
{
	if (is_misdirected(reply))
		return VERDICT_MISCONFIGURED;
	switch (reply->status) {
	case 200 ... 299:
		return VERDICT_ACCEPTED;
	case 408: /* older Connect servers say this for a deadline */
	case 409: /* aborted */
	case 425:
	case 429:
	case 499: /* cancelled */
		return VERDICT_LATER;
	default:
		return reply->status / 100 == 4 ? verdict_on_refusal(reply) : VERDICT_LATER;
	}
}

const struct protocol pyroscope_protocol = {
	.flag = "--push",
	.path = "/push.v1.PusherService/Push",
	.headers = "Content-Type: application/proto\nConnect-Protocol-Version: 1\n",
	.mark_format = "1 ",
	.max_age_ns = 3600 * NS_PER_SEC, /* the default of validation.reject-older-than */
	.add_label = add_label,
	.pack = pack,
	.judge = judge,
};
