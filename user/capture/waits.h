/* Turns the ring's records of waits into samples of blocked time. bpf/waits.h has the method. */
#pragma once

#include "capture/samples.h"

struct waits;

struct waits *waits__new(struct samples *samples, struct kernel_symbolizer *kernel,
			 struct tracker *tracker, struct catalog *catalog, bool times_queues);
void waits__free(struct waits *waits);

/* A WIRE_WAIT, or a sample with WIRE_OFF_CPU. */
void waits__record(struct waits *waits, const struct wire_header *header);
/* Call now and then: forgets the threads that are gone. */
void waits__tend(struct waits *waits);
/* Charges the waits that are under way up to just before this time. */
void waits__cut(struct waits *waits, uint64_t time_ns);
