#include "runtime/hotspot/hotspot.h"

static void note_mapping(const struct mapping *mapping, struct jit *jit,
			 const struct jit_sample *process, struct interpreter_tables *tables)
{
	if (!strcmp(basename(mapping->file->path), JVM_FILE_NAME))
		hotspot__watch(jit, process, tables);
}

const struct runtime hotspot_runtime = {
	.unwind = &hotspot_unwind_helper,
	.add_frames = hotspot__add_frames,
	.versions = "HotSpot 8 to 25",
	.note_mapping = note_mapping,
	.generation = hotspot__generation,
};
