/* Turns the ring's samples into events: unwinds, names, and lets go of the stack's bytes. */
#pragma once

#include "capture/tracker.h"
#include "jit/jit.h"
#include "symbolize/kernel.h"
#include "system/cgroup.h"

struct samples;

/* Everything given must outlive the result. */
struct samples *samples__new(struct catalog *catalog, struct tracker *tracker,
			     struct cgroups *cgroups, struct kernel_symbolizer *kernel);
void samples__free(struct samples *samples);
/* Where to tell the kernel how far a fiber's stack goes. */
void samples__share_stack_ends(struct samples *samples, struct wire_stack_end *ends);
/* What names JIT code. It needs tending. */
struct jit *samples__jit(const struct samples *samples);

void samples__record(struct samples *samples, const struct wire_sample *sample);
