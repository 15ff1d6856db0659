/* Which processes run an interpreter. User space tells of each file once, so later ones need no
 * wait. */
#pragma once

#include "stream.h"

struct interpreter_tables interpreters;

static __always_inline struct interpreter_process *interpreter_slot(__u64 space)
{
	return &interpreters.processes[space % INTERPRETER_PROCESS_SLOTS];
}

static __always_inline void note_interpreter(const struct wire_mmap *mmap)
{
	__u64 key = wire_file_id__key(&mmap->file), space = mmap->range.header.space;
	__u32 found = INTERPRETER_FILE_SLOTS;

#pragma nounroll
	for (__u32 i = 0; i < INTERPRETER_FILE_PROBES; i++) {
		__u32 slot = (key / 2 + i) % INTERPRETER_FILE_SLOTS;

		found = interpreters.files[slot].key == key ? slot : found;
	}
	if (found < INTERPRETER_FILE_SLOTS)
		*interpreter_slot(space) =
			(struct interpreter_process){ space, mmap->range.start - mmap->offset,
						      found };
}

static __always_inline void inherit_interpreter(__u64 space, __u64 parent_space)
{
	const struct interpreter_process *parent = interpreter_slot(parent_space);

	if (space != parent_space && parent->space == parent_space)
		*interpreter_slot(space) =
			(struct interpreter_process){ space, parent->base, parent->file };
}
