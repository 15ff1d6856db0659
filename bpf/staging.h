/* The buffer in which a sample is put together, and from which it is sent. */
#pragma once

#include "ring.h"
#include "section.h"
#include "tick_rules.h"

/* Indexed by CPU, since a per-CPU value stops at 32 KiB. User space sets both sizes. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct wire_sample));
} staging SEC(".maps");

/* A counter's NMI can interrupt the copy for a wait, so then a CPU makes two samples at once. */
static __always_inline __u32 sample_nesting(void)
{
	struct wire_cpu *cpu = settings.wait_hz ? this_cpu() : NULL;

	return cpu && cpu->in_sampler;
}

static __always_inline struct wire_sample *staged_sample(void)
{
	__u32 slot = bpf_get_smp_processor_id() * (settings.wait_hz ? 2 : 1) + sample_nesting();

	return bpf_map_lookup_elem(&staging, &slot);
}

static __always_inline bool send_sample(struct wire_sample *sample, struct wire_cpu *cpu)
{
	__u64 size = wire_sample__data_size(sample);

	OPAQUE(size);
	if (size > KERNEL_BYTES + settings.stack_limit + SECTIONS_MAX_SIZE ||
	    !ring_has_spare(sizeof(*sample) + size))
		__sync_fetch_and_add(&cpu->samples_ring_full, 1);
	else if (!send(sample, sizeof(*sample) + size, sample->header.flags & WIRE_URGENT))
		__sync_fetch_and_add(&cpu->samples_ring_busy, 1);
	else
		return true;
	return false;
}

static __always_inline void finish_tick(struct wire_sample *sample, struct wire_cpu *cpu)
{
	if (settings.counter == WIRE_COUNTER_HARDWARE)
		cpu->copy_allowance =
			nmi_copy_allowance(cpu->copy_allowance, wire_sample__data_size(sample));
	send_sample(sample, cpu);
	cpu->sampler_ns += clock_ns() - sample->header.time_ns;
	cpu->in_sampler = false;
}
