/* One walk, and its ways past frames for which there is no rule. For this folder alone. */
#pragma once

#include "unwind/state.h"

struct walk {
	struct state state;
	struct unwind_space *space;
	const struct unwind_frame *callee; /* NULL in the innermost frame */
	uint64_t goroutine_sp, scheduler_sp; /* where the chain goes on when it changes stacks */
	bool doubted; /* a frame pointer may have led past a caller */
	bool doubted_unless_v8; /* the next frame in a file decides */
	size_t cost, searched_words;
};

/* Whether the stack holds, at `slot`, what could be a return address. */
bool walk__holds_code_address(struct walk *walk, uint64_t slot);

/* These move to the caller's frame, as the state's own steps do. */

/* For a frame that is known to have set up its frame pointer. */
bool walk__step_established(struct walk *walk, bool is_suspect);
/* Code `is_suspect` if there is reason to think that it keeps no frame pointer. */
bool walk__step_by_frame_pointer(struct walk *walk, bool is_anonymous, bool is_suspect);
/* For code that is in no file. */
bool walk__step_jit(struct walk *walk);
