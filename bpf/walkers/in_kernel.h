/* A walker as BPF programs, one for each type that samples. Each takes over a staged sample, adds
 * to it and sends it. */
#pragma once

#include "../interpreter_files.h"
#include "../staging.h"
#include "frame_walk.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, WIRE_NESTING_SLOTS + WIRE_TASK_SLOTS);
	__type(key, __u32);
	__type(value, struct frame_walk);
} frame_walks SEC(".maps");

static __always_inline struct frame_walk *frame_walk(void)
{
	__u32 slot = staging_slot();

	return bpf_map_lookup_elem(&frame_walks, &slot);
}

static __u64 cache[CACHE_WORDS];

static __always_inline __u64 *walker_cache(void)
{
	return cache;
}

/* The sample is sent at once, so what it describes is marked at once. */
#define note_described mark_described
#define is_described is_marked_described

static __always_inline __u64 word_at(const __u8 *bytes)
{
	return *(const __u64 *)bytes;
}

static __always_inline void add_frames(struct wire_sample *sample);

#define WALK_PROGRAM(section, name)                           \
	SEC(section) int name(void *context)                  \
	{                                                     \
		struct wire_sample *sample = staged_sample(); \
                                                              \
		if (sample)                                   \
			add_frames(sample);                   \
		finish_sample();                              \
		return 0;                                     \
	}

WALK_PROGRAM("perf_event", tick_walkers_entry)
WALK_PROGRAM("raw_tp", trace_walkers_entry)
WALK_PROGRAM("uprobe", probe_walkers_entry)
WALK_PROGRAM("uprobe", heap_walkers_entry)

char LICENSE[] SEC("license") = "Dual BSD/GPL";
