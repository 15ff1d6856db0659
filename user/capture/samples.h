/* Turns the ring's samples into events: unwinds, names, and lets go of the stack's bytes. */
#pragma once

#include "capture/producer.h"
#include "capture/tracker.h"
#include "jit/jit.h"
#include "symbolize/kernel.h"
#include "system/cgroup.h"

struct samples;

/* Everything given must outlive the result. */
struct samples *samples__new(struct catalog *catalog, struct tracker *tracker,
			     struct cgroups *cgroups, struct kernel_symbolizer *kernel);
void samples__free(struct samples *samples);
/* Call before the first record. BPF is told of interpreters, and of how far fibers' stacks go. */
void samples__advise(struct samples *samples, const struct producer *producer);
/* After the model has taken it. */
void samples__note_mapping(struct samples *samples, const struct wire_range *range);
/* What names JIT code. It needs tending. */
struct jit *samples__jit(const struct samples *samples);

/*
 * Has several workers unwind the samples that are to come, so that samples__record has less to do
 * for them. They must stay in place, and be recorded in this order, before the next call.
 */
void samples__draft(struct samples *samples, const struct wire_sample *const *coming, size_t count,
		    size_t workers);
/* How many samples their drafts have served. */
uint64_t samples__drafted(const struct samples *samples);
/* The event is valid as long as `sample` is, and until the catalog is reset. */
struct event samples__event(struct samples *samples, const struct wire_sample *sample);
/* For a sample that is unwound later or never. Others may need the functions that it describes. */
void samples__take_descriptions(struct samples *samples, const struct wire_sample *sample);
/* Since the last call: how long the threads that ticks have found had waited for a CPU. */
uint64_t samples__take_queued_ns(struct samples *samples);
void samples__record(struct samples *samples, const struct wire_sample *sample);
