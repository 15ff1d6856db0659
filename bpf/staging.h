/* The buffer in which a sample is put together, and from which it is sent. */
#pragma once

#include "ring.h"
#include "section.h"
#include "tick_rules.h"
#include "wait_table.h"

/* Indexed by CPU, since a per-CPU value stops at 32 KiB. User space sets both sizes. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct wire_sample));
} staging SEC(".maps");

static __always_inline __u32 task_owner(void)
{
	return (__u32)bpf_get_current_pid_tgid() + 1;
}

static __always_inline __u32 staging_slot(void)
{
	const struct wire_cpu *cpu = settings.staging_slots > 1 ? this_cpu() : NULL;

	if (!cpu)
		return 0;
	if (cpu->nesting)
		return cpu->nesting - 1;
	return WIRE_NESTING_SLOTS + (cpu->task_slots[0].owner != task_owner());
}

static __always_inline struct wire_sample *staged_sample(void)
{
	__u32 slot = bpf_get_smp_processor_id() * settings.staging_slots + staging_slot();

	return bpf_map_lookup_elem(&staging, &slot);
}

static __always_inline struct wire_tally *tally_of(struct wire_cpu *cpu, __u32 counter)
{
	return &cpu->tallies[counter % WIRE_COUNTERS];
}

/* For a program that cannot be preempted. If there is no room, the sample is counted as lost. */
__noinline int enter_staging(__u32 counter)
{
	struct wire_cpu *cpu = this_cpu();

	if (!cpu)
		return false;
	if (cpu->nesting < WIRE_NESTING_SLOTS)
		return ++cpu->nesting;
	tally_of(cpu, counter)->ring_busy++;
	return false;
}

/* The same for one that may be. 5.10 has no compare-and-swap. */
__noinline int enter_staging_as_task(__u32 counter)
{
	struct wire_cpu *cpu = this_cpu();
	__u32 owner = task_owner();

	if (!cpu)
		return false;
	/* An interrupt has come into a sample, so this cannot be preempted either. */
	if (cpu->nesting || cpu->task_slots[0].owner == owner || cpu->task_slots[1].owner == owner)
		return enter_staging(counter);
#pragma unroll
	for (int i = 0; i < WIRE_TASK_SLOTS; i++) {
		__sync_fetch_and_add(&cpu->task_slots[i].users, 1);
		if (*(volatile __u32 *)&cpu->task_slots[i].users == 1) {
			cpu->task_slots[i].owner = owner;
			return true;
		}
		__sync_fetch_and_add(&cpu->task_slots[i].users, -1);
	}
	__sync_fetch_and_add(&tally_of(cpu, counter)->ring_busy, 1);
	return false;
}

static __always_inline void leave_staging(struct wire_cpu *cpu)
{
	cpu->in_nmi = false;
	if (cpu->nesting) {
		cpu->nesting--;
		return;
	}
	typeof(*cpu->task_slots) *slot = cpu->task_slots[0].owner == task_owner()
						 ? &cpu->task_slots[0]
						 : &cpu->task_slots[1];

	*(volatile __u32 *)&slot->owner = 0;
	__sync_fetch_and_add(&slot->users, -1);
}

static __always_inline bool send_sample(struct wire_sample *sample, struct wire_cpu *cpu)
{
	struct wire_tally *tally = tally_of(cpu, sample->counter);
	__u64 size = wire_sample__data_size(sample);

	OPAQUE(size);
	if (size > KERNEL_BYTES + settings.stack_limit + SECTIONS_MAX_SIZE ||
	    !ring_has_spare(sizeof(*sample) + size))
		__sync_fetch_and_add(&tally->ring_full, 1);
	else if (!send(sample, sizeof(*sample) + size, sample->header.flags & WIRE_URGENT))
		__sync_fetch_and_add(&tally->ring_busy, 1);
	else
		return true;
	return false;
}

/* Sends the staged sample, and gives up its place. */
__noinline int finish_sample(void)
{
	struct wire_sample *sample = staged_sample();
	struct wire_cpu *cpu = this_cpu();

	if (!sample || !cpu)
		return 0;
	if (settings.has_nmi && cpu->in_nmi)
		cpu->copy_allowance =
			nmi_copy_allowance(cpu->copy_allowance, wire_sample__data_size(sample));
	bool is_sent = send_sample(sample, cpu);
	struct wait *wait =
		settings.wait_hz && sample->header.flags & WIRE_OFF_CPU
			? bpf_map_lookup_elem(&waits, &(__u32){ bpf_get_current_pid_tgid() })
			: NULL;

	if (wait)
		wait->copied = is_sent;
	else
		cpu->sampler_ns += clock_ns() - sample->header.time_ns;
	leave_staging(cpu);
	return 0;
}
