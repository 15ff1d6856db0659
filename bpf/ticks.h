/* Each tick of a perf event becomes a sample, or is counted as idle or missed. */
#pragma once

#include "sampler.h"

/*
 * The perf event's own count shows periods for which the sampler never ran: the kernel throttled
 * it, another BPF program was running, or the timer came late. They are charged to this task.
 */
static __always_inline __u64 ticks_missed(struct bpf_perf_event_data *context, struct wire_cpu *cpu)
{
	struct bpf_perf_event_value value;
	__u64 period = context->sample_period;

	if (bpf_perf_prog_read_value(context, &value, sizeof(value)) || !period)
		return 0;
	cpu->owed += value.counter - cpu->last_count - period;
	cpu->last_count = value.counter;
	/* While the kernel tunes a counter's period to a frequency, the count proves nothing. */
	if (cpu->owed < 0 || (cpu->last_period && cpu->last_period != period))
		cpu->owed = 0;
	cpu->last_period = period;

	__u64 missed = (__u64)cpu->owed / period;

	cpu->owed -= missed * period;
	return missed;
}

/* Interrupts run on a stack of their own. Their work counts, even on a CPU that has no other. */
static __always_inline bool is_idle(__u64 sp)
{
	return !bpf_get_current_pid_tgid() &&
	       (__u64)user_regs_of(current_task()) - sp < KERNEL_STACK_SIZE;
}

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *context)
{
	struct wire_cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	__u64 missed = ticks_missed(context, cpu);

	cpu->ticks++;
	if (!current_is_sampled())
		return 0;
	if (is_idle(context->regs.sp)) {
		cpu->idle += 1 + missed;
		return 0;
	}
	cpu->ticks_missed += missed;
	cpu->in_sampler = true;
	take_sample(context, cpu);
	cpu->in_sampler = false;
	return 0;
}
