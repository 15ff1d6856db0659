/* What the files that can be found now tell about one object. Each is read when first needed. */
#pragma once

#include "debuginfo/layout.h"
#include "debuginfo/units.h"
#include "object/image.h"
#include "store/finder.h"

/* What the objects of one recording share. */
struct debug_context {
	struct finder *finder;
	const struct catalog *catalog;
	struct mapped_parts mapped;
	uint64_t dwarf_budget; /* bytes */
};

/* Half of the machine's memory, and at most 8 GiB. */
uint64_t dwarf_memory_limit(void);
/* finder__open for one of the catalog's objects. */
int open_dso(struct finder *finder, const struct catalog *catalog, uint32_t dso,
	     enum wanted_kind kind);

struct debug_object;

/* `context` must outlive the result. */
struct debug_object *debug_object__new(struct debug_context *context, uint32_t dso);
void debug_object__free(struct debug_object *object);

/*
 * The function that covers an unnamed frame, in the frame's terms; never a neighbour. Strings live
 * as long as the object.
 */
bool debug_object__name(struct debug_object *object, const struct frame *frame,
			struct image_symbol *symbol);
/* Warns, once, of debug information that is there but cannot be used. */
bool debug_object__source_frames(struct debug_object *object, const struct frame *frame,
				 struct source_frames *sources);
