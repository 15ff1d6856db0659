/* Adds to a source's stacks what whole files and their debug information can tell. */
#pragma once

#include "event/frame_choice.h"
#include "event/source.h"
#include "store/finder.h"

/* Each includes those before it. */
enum detail {
	DETAIL_RECORDED, /* the stacks as they are stored */
	DETAIL_NAMES, /* names for frames that had none */
	DETAIL_LINES, /* each function's own line: in an inlined call, the line of that call */
	DETAIL_INLINES, /* a frame for each inlined call, and each tail call that is certain */
};

/*
 * Takes over `source`. `finder` must outlive the result. Tail calls, and then inlined calls, are
 * added only to the first STACK_MAX_FRAMES frames of a stack, which may so grow to three times
 * that.
 */
struct source *annotate(struct source *source, struct finder *finder, enum detail detail,
			enum frame_choice frames);
