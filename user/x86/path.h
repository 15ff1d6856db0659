/*
 * For code that keeps a frame pointer whenever it makes a call, as JIT compilers' does. Interrupted
 * elsewhere, it may be in a prologue, an epilogue or a function without a frame: what the next
 * instructions do to the frame pointer tells which.
 */
#pragma once

#include "x86/frame_rule.h"
#include "x86/stack_effect.h"

struct x86_path {
	struct stack_effect effect;
	struct x86_insn last; /* what ended it; X86_NEXT if not a transfer of control */
	size_t end; /* in the cursor's bytes */
};

/* Follows one path from the cursor, up to a call, a way out or the end of the bytes. */
struct x86_path x86_path__to_exit(struct cursor c, uint8_t word);
/* The same for a few instructions without a branch, which may load the stack pointer. */
struct x86_path x86_path__to_loaded_exit(struct cursor c, uint8_t word);
/* The same as the first, up to a change of the frame pointer. Route 0 takes no branch; each other
 * takes some. */
struct x86_path x86_path__to_frame_change(struct cursor c, uint8_t word, uint32_t route);

/* These give RULE_NONE if the path does not show it. */

/* The rule for a frame that the path makes, or takes down. */
struct frame_rule x86_path__frame_change(const struct x86_path *path);
/* The rule if the path's end is a return or a tail call. */
struct frame_rule x86_path__exit(const struct x86_path *path);
/* The rule if the path ends in a frame of `size` bytes. */
struct frame_rule x86_path__frame_of_size(const struct x86_path *path, uint32_t size);

/* A frame whose top is `offset` from a register. It has saved the frame pointer if `is_saved`. */
struct frame_rule frame_rule__plain(enum reg base, int32_t offset, bool is_saved, uint8_t word);

/* A switch indexes a table; a tail call does not. */
static inline bool x86_path__may_be_tail_call(const struct x86_path *path)
{
	return path->last.flow == X86_JUMP_INDIRECT && !path->last.indexed;
}
