/*
 * For code that keeps a frame pointer whenever it makes a call, as JIT compilers' does. Interrupted
 * elsewhere, it may be in a prologue, an epilogue or a function without a frame: what the next
 * instructions do to the frame pointer tells which.
 */
#pragma once

#include "object/frame_rule.h"
#include "object/stack_effect.h"

struct outlook {
	struct stack_effect effect;
	struct x86_insn last; /* what ended it; X86_NEXT if not a transfer of control */
	size_t end; /* in the cursor's bytes */
};

/* Follows one path from the cursor, up to a call, a way out or the end of the bytes. */
struct outlook outlook__to_exit(struct cursor c, uint8_t word);
/* The same, up to a change of the frame pointer. Route 0 takes no branch; each other takes some. */
struct outlook outlook__to_frame_change(struct cursor c, uint8_t word, uint32_t route);

/* These give RULE_NONE if the path does not show it. */

/* The rule for a frame that the path makes, or takes down. */
struct frame_rule outlook__frame_change(const struct outlook *outlook);
/* The rule if the path's end is a return or a tail call. */
struct frame_rule outlook__exit(const struct outlook *outlook);
/* The rule if the path ends in a frame of `size` bytes. */
struct frame_rule outlook__frame_of_size(const struct outlook *outlook, uint32_t size);

/* A frame whose top is `offset` from a register. It has saved the frame pointer if `is_saved`. */
struct frame_rule frame_rule__plain(enum reg base, int32_t offset, bool is_saved, uint8_t word);

/* A switch indexes a table; a tail call does not. */
static inline bool outlook__may_be_tail_call(const struct outlook *outlook)
{
	return outlook->last.flow == X86_JUMP_INDIRECT && !outlook->last.indexed;
}
