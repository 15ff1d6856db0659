/* A walker adds one section to a sample: the frames of one kind of interpreter. */
#pragma once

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
