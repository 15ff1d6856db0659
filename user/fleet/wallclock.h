/* Times as people write them. Every result is in nanoseconds since 1970, and never 0. */
#pragma once

#include "base/util.h"

#define WALLCLOCK_EXAMPLES "'10 minutes ago', 14:30, '2026-03-01 14:30' or 2026-03-01T14:30:00Z"

/* From `since_ns` up to, but not including, `until_ns`. 0 leaves that side open. */
struct window {
	uint64_t since_ns, until_ns;
};

/* Without a zone, a time is local. -EINVAL, without a message, for anything else. */
int wallclock__parse(const char *text, uint64_t now_ns, uint64_t *ns);
/* `FROM..TO`, of which either may be missing; that side then stays as it is. */
int window__parse(const char *text, uint64_t now_ns, struct window *window);

/* "2026-03-01 14:30:00 +0100", in local time. */
struct time_text {
	char text[40];
};
struct time_text wallclock__format(uint64_t ns);
