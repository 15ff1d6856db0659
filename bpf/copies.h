/*
 * The kernel does not enter a program that is already running on the CPU. Where programs can be
 * preempted, it therefore skips one for every other task until the preempted task runs again.
 * There each hook has several copies of its program, and the first that runs handles the event.
 * The last copy is too short to be preempted often. It may tell whose event the others missed.
 *
 * The kernel counts the skips of each first copy, and the others count the events that they handle
 * in its place. The difference is the number of events that no copy saw (user/capture/copies.h).
 *
 * Disabling preemption would not help: it would only be put off to the program's last instruction.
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

	*next = (copy + 1) % WIRE_COPIES;
	return is_new;
}

static __always_inline void count_rescue(__u32 copy)
{
	struct wire_cpu *cpu = copy ? this_cpu() : NULL;

	if (cpu)
		__sync_fetch_and_add(&cpu->events_rescued, 1);
}

#define HOOK_COPY(section, name, copy, is_able, handling) \
	SEC(section) int name##__##copy(__u64 *args)      \
	{                                                 \
		if (takes_turn(copy) && (is_able)) {      \
			count_rescue(copy);               \
			handling;                         \
		}                                         \
		return 0;                                 \
	}

/* `handling` and `last_resort` are expressions, which may use the hook's `args`. */
#define HOOK_COPIES(section, name, handling, has_last_resort, last_resort) \
	HOOK_COPY(section, name, 0, true, handling)                        \
	HOOK_COPY(section, name, 1, true, handling)                        \
	HOOK_COPY(section, name, 2, true, handling)                        \
	HOOK_COPY(section, name, 3, true, handling)                        \
	HOOK_COPY(section, name, 4, has_last_resort, last_resort)
#define HOOK(section, name, handling) HOOK_COPIES(section, name, handling, false, (void)0)

_Static_assert(WIRE_COPIES == 5, "HOOK_COPIES makes every copy");
