/* The objects that keep a report from being complete: why, and what would fix each. */
#pragma once

#include "base/intern.h"
#include "profile/profile.h"
#include "store/finder.h"

#define MAX_BLIND_SPOTS 20

enum lack {
	LACK_NAME,
	LACK_UNWIND_INFO, /* stacks were cut in it */
	LACK_LINE,
	LACK_RUNTIME, /* it is an interpreter whose language's frames cannot be read */
};

struct blind_spot {
	uint32_t dso, lack, miss; /* `miss` goes with LACK_NAME */
	uint64_t samples, self; /* that have such a frame anywhere, and as their innermost */
	uint64_t waits; /* spans, which are in neither */
	size_t latest; /* private */
	/* From blind_spots__explain. */
	const char *name, *path;
	struct build_id build_id; /* of size 0 if it has none */
	const char *reason; /* an identifier, such as `stripped` */
	const char *fix; /* a sentence */
	char *advice; /* private */
};

/* Set `catalog` and `profile`, which has addresses, and zero the rest. */
struct blind_spots {
	const struct catalog *catalog;
	const struct profile *profile;
	struct blind_spot *items;
	size_t count, capacity;
	size_t left_out; /* past MAX_BLIND_SPOTS */
	struct intern index;
};

/* Unnamed frames, and stacks that were cut for want of unwind information. */
void blind_spots__add_unnamed(struct blind_spots *spots);
/* Samples whose innermost frame has no source file. */
void blind_spots__add_lineless(struct blind_spots *spots);
/* One entry of the profile, if this frame of it has no source file. */
void blind_spots__check_line(struct blind_spots *spots, uint32_t entry, struct named_frame frame);
/* Keeps the worst, the worst first, and looks for their files to tell what is wrong. */
void blind_spots__explain(struct blind_spots *spots, struct finder *finder);
void blind_spots__release(struct blind_spots *spots);
