/* OTLP over HTTP, with protocol buffers. The items are the rows of output/otlp_samples.h. */
#include <inttypes.h>

#include "fleet/protocol.h"
#include "output/gzip.h"
#include "output/otlp.h"
#include "output/otlp_resource.h"
#include "output/protobuf.h"

#define MAX_LABELS 128

/* clang-format off */
enum {
	RESPONSE_PARTIAL_SUCCESS = 1,
	PARTIAL_REJECTED = 1, PARTIAL_MESSAGE,
	STATUS_MESSAGE = 2,
};
/* clang-format on */

/* The two labels that a user may replace with --push mean the same here. */
static const char *add_label(struct pairs *labels, const char *name, const char *value)
{
	if (labels->count == MAX_LABELS)
		return "there is room for " STRINGIFY(MAX_LABELS) " labels";
	pairs__set(labels,
		   !strcmp(name, "service_name") ? SERVICE_NAME_KEY
		   : !strcmp(name, "host")	 ? "host.name"
						 : name,
		   value);
	return NULL;
}

static int pack(const struct packing *packing, struct push_requests *requests)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(otlp_samples__free)
	struct otlp_samples *samples = otlp_samples__new(reader__info(packing->reader), catalog);
	int err = packing__read(packing, catalog, &samples->sink);

	if (err)
		return err;
	otlp_samples__finish(samples, reader__outcome(packing->reader));
	for (size_t at = packing->done; at < samples->rows.count;) {
		struct bytes plain = { 0 };

		at = otlp__request(samples, packing->labels, at, packing->limits, &plain);
		vec_push(requests,
			 (struct push_request){ packing->may_compress
							? gzip_bytes(plain.items, plain.count)
							: plain,
						packing->may_compress, at });
		if (packing->may_compress)
			vec_free(&plain);
	}
	return 0;
}

static void set_words(struct http_reply *reply, const char *prefix, struct cursor words)
{
	AUTO(free)
	char *text = xasprintf("%s%.*s", prefix, (int)words.size,
			       words.size ? (const char *)words.bytes : "");

	snprintf(reply->text, sizeof(reply->text), "%s", text);
	reply->size = strlen(reply->text);
}

static enum verdict judge_success(struct http_reply *reply, struct cursor body)
{
	struct cursor partial = proto__find(body, RESPONSE_PARTIAL_SUCCESS).bytes;
	int64_t rejected = (int64_t)proto__find(partial, PARTIAL_REJECTED).number;
	struct cursor words = proto__find(partial, PARTIAL_MESSAGE).bytes;
	char prefix[64] = "";

	if (rejected > 0)
		snprintf(prefix, sizeof(prefix), "(%" PRId64 " rejected)%s", rejected,
			 words.size ? " " : "");
	set_words(reply, prefix, words);
	return rejected > 0 ? VERDICT_PARTLY_REJECTED
	       : words.size ? VERDICT_WARNED
			    : VERDICT_ACCEPTED;
}

/*
 * The specification allows another try for four statuses only. An interval that meets any other
 * fault of the server is not sent again in this run, but neither is it given up.
 */
static enum verdict judge(struct http_reply *reply)
{
	bool is_wrong_server = is_misdirected(reply) || reply->status == 501;
	struct cursor body = cursor__over(reply->text, reply->size);

	if (reply->status / 100 == 2 && !is_wrong_server)
		return judge_success(reply, body);
	if (reply->type == BODY_PROTOBUF)
		set_words(reply, "", proto__find(body, STATUS_MESSAGE).bytes);
	if (is_wrong_server)
		return VERDICT_MISCONFIGURED;
	switch (reply->status) {
	case 0:
	case 429:
	case 502 ... 504:
		return VERDICT_LATER;
	case 400:
	case 422:
		return verdict_on_refusal(reply);
	case 413:
		return VERDICT_TOO_LARGE;
	default:
		return VERDICT_FAILED;
	}
}

const struct protocol otlp_protocol = {
	.flag = "--otlp",
	.path = "/v1development/profiles",
	.headers = "Content-Type: application/x-protobuf\n",
	.mark_format = "2 ",
	.add_label = add_label,
	.pack = pack,
	.judge = judge,
};
