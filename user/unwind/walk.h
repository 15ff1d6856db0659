/* One walk, and its ways past frames for which there is no rule. For helpers too. */
#pragma once

#include "unwind/state.h"
#include "x86/path.h"

struct walk {
	struct state state;
	struct unwind_space *space;
	const struct unwind_frame *callee; /* NULL in the innermost frame */
	uint64_t saved_sps[2]; /* a helper's: where the chain goes on when it changes stacks */
	bool has_saved_sps;
	bool doubted; /* a frame pointer may have led past a caller */
	bool doubted_unless_framed; /* the next frame in a file decides: keeps_frame_pointers */
	bool has_searched; /* for landmarks */
	bool has_path;
	struct x86_path path; /* walk__path_ahead's */
	size_t cost, searched_words;
	struct stack_copy solid; /* bytes that walk__pass_sites may read unchecked */
};

enum answer {
	ANSWER_NO,
	ANSWER_YES,
	ANSWER_UNKNOWN,
};

/* RULE_NONE for a place without an image. */
struct frame_rule walk__rule_at(const struct walk *walk, const struct code_place *place,
				bool in_call);
/* Whether the process is known to map a file with this landmark. */
bool walk__has_met(struct walk *walk, enum landmark landmark);
/* As `read_code` of struct unwind_space, for any address. `hash` may be NULL. */
struct cursor walk__read_code(struct walk *walk, uint64_t address, bool is_fresh, uint64_t *hash);

/* Whether a value could be a return address, by its mapping; and by the bytes before it. */
bool walk__is_code(struct walk *walk, uint64_t return_address);
enum answer walk__follows_call(struct walk *walk, uint64_t address);
bool walk__holds_code_address(struct walk *walk, uint64_t slot);
/* Whether any word from the stack pointer up to `end` could be one. */
bool walk__may_hold_caller(struct walk *walk, uint64_t end, bool reads_code);
/* Whether the frame pointer leads to a saved frame pointer and a return address. */
bool walk__has_frame_record(struct walk *walk);

/* Whether the frame is the innermost one, and the sample has its next instructions. */
static inline bool walk__has_code(const struct walk *walk)
{
	return !walk->callee && walk->state.input->code_size;
}

/* At most `limit` bytes of those. */
static inline struct cursor walk__next_bytes(const struct walk *walk, uint64_t limit)
{
	return cursor__over(walk->state.input->code, min_u64(limit, walk->state.input->code_size));
}

/* What they do, up to a change of the frame pointer. */
const struct x86_path *walk__path_ahead(struct walk *walk);
/* The rule if they make a frame, take one down or return; else RULE_NONE. */
struct frame_rule walk__rule_ahead(struct walk *walk);
/* A value that such a path leaves, from the registers and the stack as they are now. */
bool walk__evaluate(struct walk *walk, struct term term, uint64_t *value);

/* For a frame whose rule is simple. */
void walk__learn_site(struct walk *walk, const struct code_place *place,
		      const struct frame_rule *rule);
/* Moves on from the last of `count` frames while its site is known. Returns the new count. */
size_t walk__pass_sites(struct walk *walk, struct unwind_frame *frames, size_t count);

/* These move to the caller's frame, as the state's own steps do. */

/* By a rule that is RULE_SIMPLE or RULE_RETURN_IN_REGISTER. */
bool walk__step_by(struct walk *walk, struct frame_rule rule);
/* For a frame that is known to have set up its frame pointer. */
bool walk__step_established(struct walk *walk);
/* For a frame of which nothing is known. If no step can be proven, the walk is `doubted`. */
bool walk__step_unproven(struct walk *walk);
/* For code that is in no file. */
bool walk__step_jit(struct walk *walk);

/* These move only if that is proven, and else change nothing. */

/* By a simple rule, if it leads to an address that follows a call. */
bool walk__try_step(struct walk *walk, const struct frame_rule *rule);
/* By what the instructions do from here to their return. */
bool walk__try_instructions(struct walk *walk);
/* If no return address lies under the frame pointer. */
bool walk__try_frame_pointer(struct walk *walk, bool reads_code);
/*
 * For the innermost frame, if its next instructions return by a jump: to an address that they have
 * popped, or with `may_load_sp` to any, once they have loaded the stack pointer.
 */
bool walk__try_path_out(struct walk *walk, bool may_load_sp);
