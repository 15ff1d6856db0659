/* Files from the servers in DEBUGINFOD_URLS, through `debuginfod-find`, which knows their rules. */
#pragma once

#include "store/search.h"
#include "system/invoker.h"

/* Zeroed is ready. */
struct debuginfod {
	char *urls; /* the servers that may be asked; NULL until the first request */
	bool given_up, warned;
};

void debuginfod__release(struct debuginfod *client);
/* Does nothing unless the variable is set. */
void debuginfod__offer(struct debuginfod *client, const struct invoker *invoker,
		       struct search *search);
