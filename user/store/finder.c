#include "store/finder.h"

#include <errno.h>
#include <stdlib.h>

struct finder {
	struct search_options options;
};

struct finder *finder__new(const struct search_options *options)
{
	return xmemdup(&(struct finder){ *options }, sizeof(struct finder));
}

void finder__free(struct finder *finder)
{
	free(finder);
}

const struct search_options *finder__options(const struct finder *finder)
{
	return &finder->options;
}

int finder__open(struct finder *finder, const struct wanted_file *wanted)
{
	return -ENOENT;
}
