/* The settings, the ring and each CPU's counters, which all programs share. */
#pragma once

#include "kernel.h"
#include "wire.h"

const volatile struct wire_settings settings = { 0 };

/* The profiler's CLOCK_MONOTONIC. */
static __always_inline __u64 clock_ns(void)
{
	return bpf_ktime_get_ns() + settings.clock_offset_ns;
}

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

/* Mapped by user space: a lookup by system call would make the kernel skip the sampler. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct wire_cpu);
} cpus SEC(".maps");

static __always_inline struct wire_cpu *this_cpu(void)
{
	__u32 cpu = bpf_get_smp_processor_id();

	/* A CPU that was added after the start shares the first one's counters. */
	return bpf_map_lookup_elem(&cpus, &cpu) ?: bpf_map_lookup_elem(&cpus, &(__u32){ 0 });
}

/* Samples and queries leave the last quarter of the ring to life-cycle events. */
static __always_inline bool ring_has_spare(__u64 size)
{
	return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) + size <= settings.ring_size / 4 * 3;
}

/* User space polls on a timer. It is woken as the ring passes an eighth, or from a long sleep. */
static __always_inline bool send(void *record, __u64 size, bool urgent)
{
	__u64 used = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
	const struct wire_cpu *cpu = used ? NULL : this_cpu();
	bool wake = urgent || (cpu && cpu->reader_sleeps) ||
		    (used + size >= settings.ring_size / 8 && used < settings.ring_size / 4);

	return !bpf_ringbuf_output(&ring, record, size,
				   wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}
