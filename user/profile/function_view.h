/*
 * One function: who called it, what it called, and where in it the time went. A sample counts once
 * however often the function is in its stack: the callers are those of its outermost call and the
 * callees those of its innermost. The trees hold real functions, never inlined ones.
 */
#pragma once

#include "debuginfo/source_text.h"
#include "profile/blind_spots.h"
#include "profile/call_tree.h"
#include "profile/function_choice.h"

struct hot_line {
	const char *file, *srcline;
	uint32_t line;
	struct amount self, total; /* without and with the real calls that it makes */
	char *text; /* NULL if the source was not found */
	bool is_newer; /* the source was written after the recording began */
	size_t latest; /* private */
};

/* The samples of one counter. */
struct function_part {
	const struct counter_total *all;
	const char *dso; /* where the function was first seen */
	struct amount self, total;
	struct amount inlined_elsewhere; /* in none of the others */
	struct call_tree callers, callees; /* their roots are the function */
	VEC(struct hot_line) lines; /* the heaviest first */
	struct intern line_index;
};

/* Set the fields before `name`, and zero the rest. */
struct function_view {
	struct function_choice choice;
	double min_percent; /* of the function's total, for a node or a line */
	uint32_t max_depth;
	struct source_search search;
	uint64_t recorded_ns; /* since 1970, or 0 */
	const char *name;
	VEC(struct function_part) parts; /* one for each counter that has samples */
};

/*
 * The profile has lines and addresses, and keeps the texts. Adds the function's frames without a
 * line to `spots`.
 */
void function_view__build(struct function_view *view, struct profile *profile,
			  struct blind_spots *spots);
void function_view__release(struct function_view *view);
