/* The state of a walk over an interpreter's frames. */
#pragma once

#include "../steps.h"
#include "wire.h"

#define OBJECT_SIZE 256
#define OWN_WORDS 384
/* Each walker keeps hints for later walks, and checks one whenever it uses it. */
#define CACHE_WORDS 18432

struct frame_walk {
	struct interpreter interpreter;
	__u64 space, base;
	__u64 frame; /* the next to be read */
	__u64 other; /* the place in a second list */
	__u64 thread; /* its state */
	__u64 identity; /* of the frame's function */
	__u64 last_file, last_file_digest;
	__u32 room;
	__u32 description_start; /* in the sample's sections */
	/* Copies of the frame and its function. */
	__u8 frame_bytes[OBJECT_SIZE + 8], function_bytes[OBJECT_SIZE + 8];
	__u64 own[OWN_WORDS]; /* for a struct of the walker's */
};
