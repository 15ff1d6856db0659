/* Each tick of a perf event becomes a sample, or is counted as idle or missed. */
#pragma once

#include "sampler.h"

/*
 * Ticks for which the sampler never ran: the kernel throttled the event, another BPF program was
 * running, or the timer came late. They are charged to the task that the next tick finds.
 */
static __always_inline __u64 ticks_missed(struct bpf_perf_event_data *context, struct wire_cpu *cpu)
{
	struct bpf_perf_event_value value;

	if (settings.counter == WIRE_COUNTER_CLOCK)
		return clock_ticks_missed(&cpu->due, clock_ns(), cpu->timer_ns ?: settings.tick_ns);
	if (bpf_perf_prog_read_value(context, &value, sizeof(value)) || !context->sample_period)
		return 0;
	return counter_ticks_missed(&cpu->due, value.counter, context->sample_period) +
	       unscheduled_ticks(&cpu->due, value.enabled - value.running, settings.tick_ns);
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
static __always_inline __u64 ticks_slept(const struct wire_cpu *cpu, __u64 missed)
{
	__u64 awake = settings.jiffy_ns / settings.tick_ns;

	return settings.counter == WIRE_COUNTER_CLOCK && cpu->was_idle && missed > awake
		       ? missed - awake
		       : 0;
}

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *context)
{
	struct wire_cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	__u64 missed = ticks_missed(context, cpu), slept = ticks_slept(cpu, missed);

	cpu->ticks++;
	cpu->was_idle = !bpf_get_current_pid_tgid();
	if (!current_is_sampled())
		return 0;
	if (is_idle(context->regs.sp)) {
		cpu->idle += 1 + missed;
		return 0;
	}
	if (settings.filter == WIRE_FILTER_NONE)
		cpu->idle += slept;
	cpu->ticks_missed += missed - slept;
	take_sample(context, cpu);
	return 0;
}
