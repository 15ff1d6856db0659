/* The live source of events. Call it from one thread; every function reports its failures. */
#pragma once

#include "capture/options.h"
#include "event/event.h"

/* The sampler's own account, beside the perf events', over all CPUs and whoever was running. */
struct capture_ticks {
	uint64_t sampler_runs;
	uint64_t sampler_ns; /* what the BPF program spent on taking samples */
	uint64_t rescued; /* events that the first copy of a program missed, and another handled */
	uint64_t probe_runs;
	uint64_t waits, waited_ns; /* of the target, each one timed */
	uint64_t counted; /* in the counter's unit: nanoseconds for cpu-clock */
};

struct capture;

/* Loads and attaches the programs. `options` and `catalog` must outlive the capture. */
int capture__new(const struct capture_options *options, struct catalog *catalog,
		 struct capture **out);
void capture__free(struct capture *capture);
DEFINE_AUTO(capture__free, struct capture)

/* All but `target`, which the caller may set. */
struct source_info *capture__info(struct capture *capture);
/* What names JIT code, in a capture that samples. */
struct jit *capture__jit(struct capture *capture);

/* A long wait is then charged in pieces, which end at this time and at each step after it. */
void capture__cut_waits(struct capture *capture, uint64_t first_ns, uint64_t step_ns);

/* Gives the sink the target's running processes, then starts sampling. */
int capture__start(struct capture *capture, struct sink *sink);
/* How many processes that found below those of the target. */
size_t capture__descendants(const struct capture *capture);
/* Readable, many times a second, when capture__deliver should be called. */
int capture__fd(const struct capture *capture);
/* Gives the sink some of what has arrived. The catalog may be reset between calls. */
int capture__deliver(struct capture *capture);
/* Whether the target was some processes or threads, and they have all ended. */
bool capture__target_has_ended(const struct capture *capture);
/* Stops, and gives the sink all that is left. */
int capture__stop(struct capture *capture);
struct capture_ticks capture__ticks(const struct capture *capture);
