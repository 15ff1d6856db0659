/* Adds the section of an interpreter's frames, if the process runs one. */
#pragma once

#include "php.h"
#include "python.h"

__noinline int add_interpreted_frames(void)
{
	struct wire_sample *sample = staged_sample();

	if (!sample || (sample->header.flags & WIRE_32BIT))
		return 0;
	const struct interpreter_process *process = interpreter_slot(sample->header.space);

	if (process->space != sample->header.space)
		return 0;
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return 0;
	walk->interpreter = interpreters.files[process->file % INTERPRETER_FILE_SLOTS];
	walk->space = process->space;
	walk->base = process->base;
	walk->last_file = 0;
	walk->room = at_most(SECTIONS_MAX_SIZE - MAX_LINES_BYTES, settings.ring_size / 4);
	struct section_header *after =
		add_section(sample, SECTION_INTERPRETER + walk->interpreter.kind, 0);
	__u32 before = sample->sections_size;
	int result = STEP_DONE;

	if (!after)
		return 0;
	/* PHP runs only in its first thread. */
	if (walk->interpreter.kind == INTERPRETER_PYTHON)
		result = walk_python();
	else if (sample->header.pid == sample->header.tid)
		result = walk_php(walk, sample->regs[15]);
	if (result == STEP_DONE)
		add_item(ITEM_END, 0, 0, 0);
	after[-1].size = sample->sections_size - before;
	return 0;
}
