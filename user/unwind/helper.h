/* How a language's runtime helps the walker across its own frames. */
#pragma once

#include "object/image.h"
#include "x86/frame_rule.h"

#define UNWIND_MAX_HELPERS 16

struct walk;

/* With `in_call`, the last byte of a call; otherwise the start of an instruction that has not run.
 */
struct rule_query {
	const struct image *image;
	uint64_t file_off, vaddr;
	bool in_call;
};

enum help {
	HELP_NONE, /* the frame is not this runtime's */
	HELP_STEPPED, /* the walk stands in the caller */
	HELP_ENDED, /* the walk's state has the reason */
};

/* Any member may be NULL. Helpers are asked in order, and the first that answers decides. */
struct unwind_helper {
	/*
	 * Rules for code in a file, which are cached: `rule` is asked before the file's FDEs, and
	 * `bare_rule` where it has none. Both leave `out` as it is when they return false.
	 */
	bool (*rule)(const struct rule_query *query, struct frame_rule *out);
	bool (*bare_rule)(const struct rule_query *query, struct frame_rule *out);
	/* Moves to the caller by a RULE_RUNTIME of this helper's. */
	bool (*step_by_rule)(struct walk *walk, const struct frame_rule *rule);
	/* For code that is in no file. */
	enum help (*step_jit)(struct walk *walk);
	/* As walk__try_step, for a frame that nothing else could prove. */
	bool (*try_last)(struct walk *walk);
	/* Whether the image is this runtime, and all code that it compiles keeps a frame pointer.
	 */
	bool (*keeps_frame_pointers)(const struct image *image);
	/* Whether the image is this runtime, and its fibers begin with a return address of 0. */
	bool (*ends_fibers_with_zero)(const struct image *image);
};

struct unwind_helpers {
	size_t count;
	const struct unwind_helper *items[UNWIND_MAX_HELPERS];
};

static inline enum help help__from_step(bool stepped)
{
	return stepped ? HELP_STEPPED : HELP_ENDED;
}
