/* Files from the servers in DEBUGINFOD_URLS, through `debuginfod-find`, or else `curl`. */
#pragma once

#include "store/cache.h"

/* Zeroed is ready. */
struct debuginfod {
	bool use_curl, given_up, warned;
};

/* Does nothing unless the variable is set. What curl fetches is kept in the cache. */
void debuginfod__offer(struct debuginfod *client, const struct cache *cache, struct search *search);
