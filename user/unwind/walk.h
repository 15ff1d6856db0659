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
	struct stack_copy solid; /* bytes that walk__pass_sites may read unchecked */
};

/* Whether the stack holds, at `slot`, what could be a return address. */
bool walk__holds_code_address(struct walk *walk, uint64_t slot);

/* For a frame whose rule is simple. */
void walk__learn_site(struct walk *walk, const struct code_place *place,
		      const struct frame_rule *rule);
/* Moves on from the last of `count` frames while its site is known. Returns the new count. */
size_t walk__pass_sites(struct walk *walk, struct unwind_frame *frames, size_t count);

/* These move to the caller's frame, as the state's own steps do. */

/* For a frame that is known to have set up its frame pointer. */
bool walk__step_established(struct walk *walk, bool is_suspect);
/* Code `is_suspect` if there is reason to think that it keeps no frame pointer. */
bool walk__step_by_frame_pointer(struct walk *walk, bool is_anonymous, bool is_suspect);
/* For code that is in no file. */
bool walk__step_jit(struct walk *walk);
