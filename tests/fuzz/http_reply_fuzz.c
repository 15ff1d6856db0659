#include "fleet/protocol.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void judge(const struct protocol *protocol, const uint8_t *data, size_t size)
{
	AUTO(free) struct http_reply *reply = xcalloc(1, sizeof(*reply));

	reply->size = min_u64(size, sizeof(reply->text) - 1);
	memcpy(reply->text, data, reply->size);
	http_reply__parse(reply);
	if (verdict__was_received(protocol->judge(reply)) && memcmp(data, "HTTP/", strlen("HTTP/")))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	judge(&pyroscope_protocol, data, size);
	judge(&otlp_protocol, data, size);
	return 0;
}
