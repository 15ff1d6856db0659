#include "fleet/protocol.h"

#include "event/frame_choice.h"

const char *protocol__add_label(const struct protocol *protocol, struct pairs *labels,
				const char *text)
{
	AUTO(free) char *name = xstrndup(text, strcspn(text, "="));
	const char *rest = text + strlen(name);

	if (!*name || !rest[0] || !rest[1])
		return "it must be NAME=VALUE, such as region=north";
	if (!is_plain_text(text))
		return "a value must be UTF-8, without control characters";
	if (pairs__find(labels, name))
		return "that name is given twice";
	return protocol->add_label(labels, name, rest + 1);
}

void push_requests__release(struct push_requests *requests)
{
	vec_for_each(request, requests)
		vec_free(&request->body);
	vec_free(requests);
}

int packing__read(const struct packing *packing, struct catalog *catalog, struct sink *sink)
{
	struct frame_choice_sink choice = frame_choice_sink(FRAMES_LANGUAGE, catalog, sink);
	int err = reader__run(packing->reader, catalog, &choice.sink);

	frame_choice_sink__release(&choice);
	return err;
}

bool is_misdirected(const struct http_reply *reply)
{
	switch (reply->status) {
	case 200 ... 299: /* a login page or a web interface may answer any path */
		return reply->type == BODY_HTML || reply->text[0] == '<';
	case 400: /* from Go and nginx, for http:// in place of https:// */
		return memmem(reply->text, reply->size, "HTTPS", strlen("HTTPS"));
	case 300 ... 399:
	case 401 ... 407:
	case 415:
	case 421:
	case 426:
		return true;
	default:
		return false;
	}
}

enum verdict verdict_on_refusal(const struct http_reply *reply)
{
	return strstr(reply->text, "outside of ingestion window") ? VERDICT_EXPIRED
								  : VERDICT_REJECTED;
}
