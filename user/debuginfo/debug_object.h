/* What the files that can be found now tell about one object. Each is read when first needed. */
#pragma once

#include "debuginfo/exported_names.h"
#include "debuginfo/jumps.h"
#include "debuginfo/layout.h"
#include "object/image.h"
#include "store/finder.h"

/* What the objects of one recording share. */
struct debug_context {
	struct finder *finder;
	const struct catalog *catalog;
	struct mapped_parts mapped;
	uint64_t dwarf_budget; /* bytes */
	VEC(struct debug_object *) objects; /* by dso; those that debug_context__object made */
};

/* It is made when first asked for, and lives until debug_context__release. */
struct debug_object *debug_context__object(struct debug_context *context, uint32_t dso);
void debug_context__release(struct debug_context *context);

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

/* The rest is for following calls in user space, and needs the binary. Addresses are ELF's. */

/* Each may be NULL. */
const struct image *debug_object__image(struct debug_object *object);
struct jumps *debug_object__jumps(struct debug_object *object);
/* The call that a calling frame is in, if it has one target. */
bool debug_object__call(struct debug_object *object, const struct frame *frame, struct jump *call);
/* Where the frame's function is entered. */
bool debug_object__entry(struct debug_object *object, const struct frame *frame, uint64_t *vaddr);
struct exported debug_object__export(struct debug_object *object, const char *name);
/* For an address that debug_object__jumps has given. */
uint64_t debug_object__file_off(const struct debug_object *object, uint64_t vaddr);
