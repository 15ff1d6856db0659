/* The input is the value of `report -g`. */
#include <stdlib.h>

#include "profile/tree_style.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(free) char *text = xstrndup((const char *)bytes, size);
	struct tree_style style = { SHAPE_GRAPH };
	bool is_good = tree_style__parse(&style, text);

	if (!(style.min_percent >= 0 && style.min_percent <= 100) ||
	    (!is_good && (style.shape != SHAPE_GRAPH || style.has_min_percent)))
		abort();
	return 0;
}
