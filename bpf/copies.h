/*
 * The kernel does not enter a program that is already running on the CPU. Where programs can be
 * preempted, it therefore skips one for every other task until the preempted task runs again.
 * There each hook has several copies of its program, and the first that runs handles the event.
 *
 * The kernel counts the skips of each first copy, and the others count the events that they handle
 * in its place. The difference is the number of events that no copy saw (user/capture/copies.h).
 */
#pragma once

#include "stream.h"

/* A byte for every possible tid. Neighbours lie in different cache lines. */
struct turn_line {
	__u8 next_copy[WIRE_PID_LIMIT / WIRE_TURN_LINES]; /* 0 between events */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, WIRE_TURN_LINES);
	__type(key, __u32);
	__type(value, struct turn_line);
} turns SEC(".maps");

/* Copies run in order, so the event is new unless an earlier one was the task's last to run. */
static __always_inline bool takes_turn(__u32 copy)
{
	if (!settings.has_copies)
		return true;
	__u32 tid = bpf_get_current_pid_tgid(), key = tid % WIRE_TURN_LINES;
	struct turn_line *line = bpf_map_lookup_elem(&turns, &key);

	if (!line)
		return !copy;
	__u8 *next = &line->next_copy[tid / WIRE_TURN_LINES % sizeof(line->next_copy)];
	bool is_new = !*next || *next > copy;
	struct wire_cpu *cpu = copy && is_new ? this_cpu() : NULL;

	*next = (copy + 1) % WIRE_COPIES;
	if (cpu)
		__sync_fetch_and_add(&cpu->events_rescued, 1);
	return is_new;
}

#define HOOK_COPY(section, name, copy, handling)     \
	SEC(section) int name##__##copy(__u64 *args) \
	{                                            \
		if (takes_turn(copy))                \
			handling;                    \
		return 0;                            \
	}

/* `handling` is an expression, which may use the hook's `args`. */
#define HOOK(section, name, handling)         \
	HOOK_COPY(section, name, 0, handling) \
	HOOK_COPY(section, name, 1, handling) \
	HOOK_COPY(section, name, 2, handling)

_Static_assert(WIRE_COPIES == 3, "HOOK makes every copy");
