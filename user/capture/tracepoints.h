/* The kernel's tracepoints, by name. They need no tracefs. */
#pragma once

#include "capture/producer.h"

/* A descriptor that keeps the event's program attached, or a negative errno. Reports its failures.
 */
int tracepoint__attach(const struct producer *producer, const struct event_spec *event,
		       uint32_t index);
