/* What an event's periods measure, and time as people read it. */
#pragma once

#include "base/util.h"

/* Whether the periods of the event with this name are nanoseconds on a CPU. */
bool counter_is_cpu_time(const char *name);

/* "840 us", "12.5 ms", "3.21 s", "12.0 min". */
struct duration_text {
	char text[32];
};
struct duration_text duration_text(double ns);
