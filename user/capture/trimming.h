/* Takes off a sample's stacks what belongs to the way it was taken, and not to the program. */
#pragma once

#include "event/event.h"

/* The frames between a tracepoint and the BPF program. */
void trim_tracing(const struct catalog *catalog, struct sample_event *sample);
/* A wake-up in an interrupt has nothing to do with the thread that it found running. */
void trim_interrupted(struct catalog *catalog, struct event *event);
/* Such as `operator new`, so that the innermost frame is the code that wanted the memory. */
void trim_allocator(const struct catalog *catalog, struct sample_event *sample);
