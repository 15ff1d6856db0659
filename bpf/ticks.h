/* Each tick of a perf event becomes a sample, or is counted as idle or missed. */
#pragma once

#include "sampler.h"

/*
 * Ticks for which the sampler never ran: the kernel throttled the event, another BPF program was
 * running, or the timer came late. They are charged to the task that the next tick finds.
 */
static __always_inline __u64 ticks_missed(struct bpf_perf_event_data *context,
					  struct wire_tally *tally,
					  const volatile struct wire_event *event)
{
	struct bpf_perf_event_value value;

	if (event->kind == WIRE_COUNTER_CLOCK)
		return clock_ticks_missed(&tally->due, clock_ns(),
					  tally->timer_ns ?: event->period);
	if (bpf_perf_prog_read_value(context, &value, sizeof(value)) || !context->sample_period)
		return 0;
	return counter_ticks_missed(&tally->due, value.counter, context->sample_period) +
	       unscheduled_ticks(&tally->due, value.enabled - value.running, settings.tick_ns);
}

/* Interrupts run on a stack of their own. Their work counts, even on a CPU that has no other. */
static __always_inline bool is_idle(__u64 sp)
{
	return !bpf_get_current_pid_tgid() &&
	       (__u64)user_regs_of(current_task()) - sp < KERNEL_STACK_SIZE;
}

/*
 * A clock that is throttled on an idle CPU stays so until the scheduler's first tick after the CPU
 * wakes. All but the end of such a gap was idle.
 */
static __always_inline __u64 ticks_slept(const struct wire_cpu *cpu, __u64 missed,
					 const volatile struct wire_event *event)
{
	__u64 awake = settings.jiffy_ns / (event->period ?: 1);

	return event->kind == WIRE_COUNTER_CLOCK && cpu->was_idle && missed > awake ? missed - awake
										    : 0;
}

static __always_inline void take_sample(struct bpf_perf_event_data *context, struct wire_cpu *cpu,
					__u32 index)
{
	const volatile struct wire_event *event = &settings.events[index];
	struct wire_sample *sample = staged_sample();
	bool in_kernel = !(context->regs.cs & 3);

	if (!sample)
		return;
	/* The clock's period varies around its mean, whatever is running. */
	begin_sample(sample, current_task(), index,
		     event->kind == WIRE_COUNTER_CLOCK ? event->period : context->sample_period);
	sample->detail = queued_ns_of(current_task());
	if (event->kind == WIRE_COUNTER_HARDWARE)
		begin_nmi(sample, &context->regs, cpu);
	if (in_kernel) {
		add_kernel_stack(context, sample);
		if (!sample->kernel_frames)
			*(__u64 *)sample->data = context->regs.ip;
		sample->kernel_frames = sample->kernel_frames ?: 1;
	}
	complete_sample(context, &tick_walkers, sample, in_kernel);
}

static __always_inline int tick(struct bpf_perf_event_data *context, __u32 index)
{
	const volatile struct wire_event *event = &settings.events[index];
	struct wire_cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	struct wire_tally *tally = &cpu->tallies[index];
	__u64 missed = ticks_missed(context, tally, event), slept = ticks_slept(cpu, missed, event);

	tally->ticks++;
	cpu->was_idle = !bpf_get_current_pid_tgid();
	if (!current_is_sampled())
		return 0;
	if (is_idle(context->regs.sp)) {
		cpu->idle += index ? 0 : 1 + missed;
		return 0;
	}
	if (settings.filter == WIRE_FILTER_NONE && !index)
		cpu->idle += slept;
	tally->ticks_missed += missed - slept;
	if (!(context->regs.cs & 3 ? event->skips_user : event->skips_kernel) &&
	    enter_staging(index))
		take_sample(context, cpu, index);
	return 0;
}

EVENT_PROGRAMS("perf_event", on_tick, tick)
