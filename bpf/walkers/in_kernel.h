/* A walker as two BPF programs. Each takes over a staged sample, adds to it and sends it. */
#pragma once

#include "../interpreter_files.h"
#include "../staging.h"
#include "../wait_table.h"
#include "frame_walk.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 2);
	__type(key, __u32);
	__type(value, struct frame_walk);
} frame_walks SEC(".maps");

static __always_inline struct frame_walk *frame_walk(void)
{
	__u32 slot = sample_nesting();

	return bpf_map_lookup_elem(&frame_walks, &slot);
}

static __u64 cache[CACHE_WORDS];

static __always_inline __u64 *walker_cache(void)
{
	return cache;
}

static __always_inline __u64 word_at(const __u8 *bytes)
{
	return *(const __u64 *)bytes;
}

static __always_inline void add_frames(struct wire_sample *sample);

SEC("perf_event")
int walk_tick(void *context)
{
	struct wire_sample *sample = staged_sample();

	if (sample)
		add_frames(sample);
	struct wire_cpu *cpu = this_cpu();

	if (sample && cpu)
		finish_tick(sample, cpu);
	return 0;
}

SEC("raw_tp")
int walk_wait(void *context)
{
	struct wire_sample *sample = staged_sample();

	if (sample)
		add_frames(sample);
	struct wait *wait = bpf_map_lookup_elem(&waits, &(__u32){ bpf_get_current_pid_tgid() });
	struct wire_cpu *cpu = this_cpu();

	if (sample && wait && cpu)
		wait->copied = send_sample(sample, cpu);
	return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
