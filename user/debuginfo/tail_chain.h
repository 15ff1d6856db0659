/*
 * The functions that ran between a frame and the one that it seems to have called. A caller's call
 * site says which function it really called, and that function's tail calls where it can have gone
 * on to. A chain counts only if it is the one way to the callee, and every other tail call that
 * could have been made on that way is known not to lead there.
 */
#pragma once

#include "debuginfo/debug_object.h"

#define TAIL_CHAIN_MAX 16

/* Outermost first. */
struct tail_chain {
	struct tail_call {
		uint32_t dso;
		uint64_t entry_vaddr;
		uint64_t vaddr; /* in the jump; the entry if it has several to the next function */
	} items[TAIL_CHAIN_MAX];
	size_t count;
};

/* False if there were none, or it cannot be told which. */
bool tail_chain__find(struct debug_context *context, const struct frame *caller,
		      const struct frame *callee, struct tail_chain *chain);
