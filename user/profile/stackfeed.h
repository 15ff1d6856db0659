/* Turns a catalog's stacks into a stacktree's. The catalog may be reset between any two calls. */
#pragma once

#include "base/u64map.h"
#include "event/event.h"
#include "profile/names.h"
#include "profile/stacktree.h"

/* Set the first two fields, and the third if you wish; zero the rest. */
struct stackfeed {
	struct stacktree *tree;
	const struct catalog *catalog;
	/* Gives the routine for a frame with these names. By default, one with the same names. */
	uint32_t (*rename)(struct stackfeed *feed, const struct frame *frame, const char *name,
			   const char *object, enum routine_kind kind);
	uint64_t generation;
	struct names *names;
	VEC(uint32_t) routines; /* by frame */
	struct u64map calls; /* by the call below a stack, and the stack */
	VEC(uint32_t) path;
};

/* Forgets all ids of the tree and the catalog. The feed stays usable. */
void stackfeed__clear(struct stackfeed *feed);
size_t stackfeed__memory(const struct stackfeed *feed);

/* Adds the sample's stack on top of the call `base`, and gives its innermost call. */
uint32_t stackfeed__add(struct stackfeed *feed, uint32_t base, const struct sample_event *sample);
