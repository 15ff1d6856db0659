/* Which processes run an interpreter. User space tells of each file once, so later ones need no
 * wait. */
#pragma once

#include "ring.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct interpreter_tables);
} interpreters SEC(".maps");

static __always_inline struct interpreter_tables *interpreter_tables(void)
{
	return bpf_map_lookup_elem(&interpreters, &(__u32){ 0 });
}

static __always_inline void note_interpreter(const struct wire_mmap *mmap)
{
	__u64 key = wire_file_id__key(&mmap->file), space = mmap->range.header.space;
	struct interpreter_tables *tables = interpreter_tables();
	__u32 found = INTERPRETER_FILE_SLOTS;

	if (!tables)
		return;
#pragma nounroll
	for (__u32 i = 0; i < INTERPRETER_FILE_PROBES; i++) {
		__u32 slot = (key / 2 + i) % INTERPRETER_FILE_SLOTS;

		found = tables->files[slot].key == key ? slot : found;
	}
	if (found < INTERPRETER_FILE_SLOTS)
		*interpreter_slot(tables, space) =
			(struct interpreter_process){ space, mmap->range.start - mmap->offset,
						      found };
}

static __always_inline void inherit_interpreter(__u64 space, __u64 parent_space)
{
	struct interpreter_tables *tables = interpreter_tables();

	if (!tables)
		return;
	const struct interpreter_process *parent = interpreter_slot(tables, parent_space);

	if (parent->space == parent_space && space != parent_space)
		*interpreter_slot(tables, space) =
			(struct interpreter_process){ space, parent->base, parent->file };
}
