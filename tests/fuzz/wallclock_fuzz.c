#include <stdlib.h>

#include "fleet/wallclock.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint64_t now_ns = 1782907200 * NS_PER_SEC;
	AUTO(free) char *text = xstrndup((const char *)data, size);
	struct window window = { 0 };
	uint64_t ns;

	window__parse(text, now_ns, &window);
	if (!wallclock__parse(text, now_ns, &ns) && (!ns || !wallclock__format(ns).text[0]))
		abort();
	return 0;
}
