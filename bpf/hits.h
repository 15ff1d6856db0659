/* Tracepoints and probes. Every hit is counted; past a rate, a sample stands for several. */
#pragma once

#include "sampler.h"

#define EXACT_HITS_HZ 40000 /* on each CPU, for an eighth of a second */

/* How many hits this one's sample is to stand for, or 0 if it gets none. */
__noinline int count_hit(__u32 index)
{
	struct wire_cpu *cpu = this_cpu();

	if (!cpu || !cpu->is_recording || !current_is_sampled() ||
	    bpf_get_current_pid_tgid() >> 32 == own_kernel_pid)
		return 0;
	const volatile struct wire_event *event = &settings.events[index % WIRE_EVENTS];
	struct wire_tally *tally = tally_of(cpu, index);

	if (event->has_syscall &&
	    ((__u32)read_word(&user_regs_of(current_task())->orig_ax) != event->syscall ||
	     READ(current_task(), thread_info.status) & TS_COMPAT))
		return 0;
	cpu->probe_runs += event->kind == WIRE_COUNTER_PROBE;
	__sync_fetch_and_add(&tally->hits, 1);
	__u64 hits = *(volatile __u64 *)&tally->hits;

	if (event->period ? hits < event->period
			  : bpf_get_prandom_u32() %
				    budget_odds(&tally->budget, EXACT_HITS_HZ, clock_ns()))
		return 0;
	tally->budget.copies++;
	__sync_fetch_and_add(&tally->hits, -hits);
	return hits;
}

static __always_inline int hit(void *context, __u32 index, bool in_kernel)
{
	int hits = count_hit(index);
	struct wire_sample *sample =
		hits > 0 && enter_staging_as_task(index) ? staged_sample() : NULL;

	if (!sample)
		return 0;
	begin_sample(sample, current_task(), index, hits);
	sample->header.flags |= hits == 1 ? WIRE_EXACT : 0;
	if (in_kernel)
		add_kernel_stack(context, sample);
	complete_sample(context, in_kernel ? (void *)&trace_walkers : &probe_walkers, sample,
			in_kernel);
	return 0;
}

#define tracepoint_hit(context, index) hit(context, index, true)
#define probe_hit(context, index) hit(context, index, false)

EVENT_PROGRAMS("raw_tp", on_tracepoint, tracepoint_hit)
EVENT_PROGRAMS("uprobe", on_probe, probe_hit)
