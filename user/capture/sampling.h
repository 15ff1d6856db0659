/* Turns all the events of -e on and off. */
#pragma once

#include "capture/sampler.h"

/* Zero it, and then open it. */
struct sampling {
	struct sampler *samplers[MAX_EVENTS]; /* for those that are counters */
	int tracepoints[MAX_EVENTS]; /* a descriptor plus one */
};

/* Reports its failures. */
int sampling__open(struct sampling *sampling, const struct capture_options *options,
		   const struct producer *producer, uint32_t cpu_slots);
void sampling__start(struct sampling *sampling);
void sampling__tend(struct sampling *sampling);
void sampling__stop(struct sampling *sampling);
void sampling__close(struct sampling *sampling);
