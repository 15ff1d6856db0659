/* What -e can sample, and how each is opened. */
#pragma once

#include "base/near_words.h"
#include "capture/options.h"
#include "wire.h"

bool counter__exists(const char *name);
/* All of them, for a message. Each is also offered to `near`. */
char *counter__names(struct near_words *near);
struct wire_event counter__describe(const struct event_spec *event,
				    const struct capture_options *options);
/* A stopped perf event on one CPU, or a negative errno. No message. Without a period, by frequency.
 */
int counter__open(const struct event_spec *event, uint32_t frequency_hz, uint64_t period, int cpu);
/* Zero if this machine can sample the counter, else a negative errno. No message. */
int counter__probe(const char *name);
