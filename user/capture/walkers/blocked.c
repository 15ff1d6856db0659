#include "capture/walkers/blocked.h"

void blocked_walk__add_frames(struct blocked_walk *walk)
{
	static void (*const walkers[INTERPRETER_KINDS])(struct blocked_walk *) = {
		[INTERPRETER_PYTHON] = blocked_walk__python,
		[INTERPRETER_PHP] = blocked_walk__php,
		[INTERPRETER_V8] = blocked_walk__v8,
		[INTERPRETER_RUBY] = blocked_walk__ruby,
	};
	const struct wire_header *header = &walk->sample->header;
	const struct interpreter_process *process = interpreter_slot(walk->tables, header->space);
	uint32_t kind = walk->tables->files[process->file % INTERPRETER_FILE_SLOTS].kind;

	if (process->space == header->space && walkers[kind] &&
	    (header->flags & (WIRE_HAS_USER | WIRE_32BIT)) == WIRE_HAS_USER)
		walkers[kind](walk);
}

void blocked_walk__finish(struct blocked_walk *walk, bool was_sent)
{
	if (was_sent)
		u64map_for_each(entry, &walk->described)
			mark_described(walk->tables, entry->key);
	u64map__clear(&walk->described);
}
