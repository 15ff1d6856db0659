#include "fleet/http.h"
#include "fleet/pyroscope.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(free) struct http_reply *reply = xcalloc(1, sizeof(*reply));

	memcpy(reply->text, data, min_u64(size, sizeof(reply->text) - 1));
	http_reply__parse(reply);
	if (pyroscope__verdict(reply->status, reply->text) == VERDICT_ACCEPTED &&
	    memcmp(data, "HTTP/", strlen("HTTP/")))
		abort();
	return 0;
}
