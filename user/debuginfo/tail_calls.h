/* A sink that puts functions back into user stacks that they left by a tail call. */
#pragma once

#include "debuginfo/debug_object.h"
#include "event/event.h"
#include "event/stack_fold.h"

/* It must see every frame, so it comes before any is hidden. The catalog may not be reset. */
struct tail_call_sink {
	struct sink sink;
	struct sink *next;
	struct catalog *catalog;
	struct debug_context *context;
	struct stack_fold stacks;
	struct u64map chains; /* by a caller's and a callee's frame: 1 + an index in `frames` */
	VEC(uint32_t) frames; /* each chain outermost first, and then 0 */
};

struct tail_call_sink tail_call_sink(struct debug_context *context, struct catalog *catalog,
				     struct sink *next);
void tail_call_sink__release(struct tail_call_sink *sink);
