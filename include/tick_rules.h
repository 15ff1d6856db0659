/*
 * The sampler's arithmetic. It is plain C, so that tests can feed it what only a machine with
 * hardware counters would.
 */
#pragma once

#include <stdbool.h>

#include "wire.h"

/*
 * A throttled clock stops counting, so only the time shows how many ticks were due. A change of
 * period restarts the timer, and the part of a period that this cuts off is no loss.
 */
static inline __u64 clock_ticks_missed(struct wire_ticks *ticks, __u64 now_ns, __u64 period_ns)
{
	__s64 owed = ticks->owed + (now_ns - ticks->last_count) - period_ns;

	if (period_ns != ticks->last_period)
		owed -= ticks->last_period + ticks->owed;
	if (owed < 0 || !ticks->last_count)
		owed = 0;
	ticks->last_count = now_ns;
	ticks->last_period = period_ns;
	ticks->owed = (__u64)owed % period_ns;
	return (__u64)owed / period_ns;
}

/*
 * What a counter has counted beyond the periods of its samples. The kernel keeps changing the
 * period, and a sample may carry the one before or after its own. The sums then differ for one
 * tick, so only what is owed at two ticks in a row is missed.
 */
static inline __u64 counter_ticks_missed(struct wire_ticks *ticks, __u64 count, __u64 period)
{
	__s64 owed = ticks->owed + (count - ticks->last_count) - period;
	__s64 certain = owed < ticks->owed ? owed : ticks->owed;
	__u64 missed = certain > 0 ? (__u64)certain / period : 0;

	ticks->last_count = count;
	ticks->owed = owed < -(__s64)period ? -(__s64)period : owed - (__s64)(missed * period);
	return missed;
}

/* The ticks that were due while other users of the hardware had the counter. */
static inline __u64 unscheduled_ticks(struct wire_ticks *ticks, __u64 unscheduled_ns, __u64 tick_ns)
{
	__u64 before = ticks->unscheduled;

	ticks->unscheduled = unscheduled_ns / tick_ns;
	return ticks->unscheduled > before ? ticks->unscheduled - before : 0;
}

#define KERNEL_HALF_START 0xff00000000000000ULL
#define CPU_ENTRY_AREA_START 0xfffffe0000000000ULL
#define CPU_ENTRY_AREA_SIZE (1ULL << 39)

/*
 * An NMI can come while the kernel is still saving the user's registers, and would find those of
 * the previous entry. The stack pointer `sp` shows it: it is still the user's, or on the entry
 * stack, or inside the saved registers. arch/x86/kernel/perf_regs.c tests for the last.
 */
static inline bool is_entering_kernel(__u64 sp, __u64 saved_regs, __u64 saved_size)
{
	return sp < KERNEL_HALF_START || sp - CPU_ENTRY_AREA_START < CPU_ENTRY_AREA_SIZE ||
	       sp - saved_regs - 1 < saved_size;
}

/*
 * When the last 128 NMIs take too long on average, the kernel lowers its limit on the sample rate
 * for the whole machine, for good. So each NMI earns this many bytes to copy, and a deep stack
 * spends what shallow ones have left over.
 */
#define NMI_COPY_MEAN (16U << 10)
#define NMI_COPY_SAVINGS (16 * NMI_COPY_MEAN)

static inline __u32 nmi_copy_allowance(__u32 allowance, __u32 copied)
{
	__u32 left = copied < allowance ? allowance - copied : 0;

	return left < NMI_COPY_SAVINGS - NMI_COPY_MEAN ? left + NMI_COPY_MEAN : NMI_COPY_SAVINGS;
}
