/* The two programs of a walker. Each takes over a staged sample, adds its section and sends it. */
#pragma once

#include "../wait_table.h"
#include "frame_items.h"

/* Each walker defines this. STEP_DONE says that it has met every frame. */
static __always_inline int walk_frames(struct frame_walk *walk, const struct wire_sample *sample);

static __always_inline void add_frames(struct wire_sample *sample)
{
	struct interpreter_tables *tables = interpreter_tables();
	struct frame_walk *walk = frame_walk();

	if (!tables || !walk)
		return;
	const struct interpreter_process *process = interpreter_slot(tables, sample->header.space);

	if (process->space != sample->header.space)
		return;
	walk->interpreter = tables->files[process->file % INTERPRETER_FILE_SLOTS];
	walk->space = sample->header.space;
	walk->base = process->base;
	walk->last_file = 0;
	walk->room = at_most(SECTIONS_MAX_SIZE - MAX_ITEM_BYTES, settings.ring_size / 4);
	struct section_header *after =
		add_section(sample, SECTION_INTERPRETER + walk->interpreter.kind, 0);
	__u32 before = sample->sections_size;

	if (!after)
		return;
	if (walk_frames(walk, sample) == STEP_DONE)
		add_item(ITEM_END, 0, 0, 0);
	after[-1].size = sample->sections_size - before;
}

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
