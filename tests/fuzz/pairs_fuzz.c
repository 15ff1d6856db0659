#include "base/pairs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever is taken can stand in a header. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(free) char *list = xstrndup(size ? (const char *)data : "", size);
	AUTO(pairs__release) struct pairs pairs = { 0 };

	pairs__parse(&pairs, list);
	vec_for_each(pair, &pairs)
		if (!*pair->name || strpbrk(pair->name, "\r\n") || strpbrk(pair->value, "\r\n") ||
		    pairs__find(&pairs, pair->name) != pair->value)
			abort();
	return 0;
}
