/*
 * Stacks by name: a tree of calls that owns its text. It outlives the catalogs that it was filled
 * from, so it can hold two recordings side by side, or a capture whose catalog is reset.
 *
 * Id 0 of each table means "none": the empty text, no function, the root. A call's id is greater
 * than its caller's.
 */
#pragma once

#include "base/intern.h"
#include "profile/same_names.h"

enum routine_kind {
	ROUTINE_USER,
	ROUTINE_KERNEL,
	ROUTINE_MARK, /* `[truncated]` */
	ROUTINE_LABEL, /* not code, but what the tree is split by */
};

/* A function. */
struct routine {
	uint32_t name, object; /* texts; not yet safe to show */
	uint32_t kind; /* enum routine_kind */
	/* As in same_names.h, or 0 if only the name counts. */
	uint32_t symbol;
	uint64_t build, start;
};

struct call {
	uint32_t caller; /* a call */
	uint32_t routine;
};

struct stacktree {
	struct strings texts;
	struct intern routines, calls;
};

void stacktree__init(struct stacktree *tree);
void stacktree__release(struct stacktree *tree);
/* Gives functions of one name names of their own. Nothing may be added afterwards. */
void stacktree__tell_apart(struct stacktree *tree);
/* Initialises `copy` with the same ids. Nothing may be added to it. */
void stacktree__copy(struct stacktree *copy, const struct stacktree *tree);
size_t stacktree__memory(const struct stacktree *tree);

uint32_t stacktree__add_text(struct stacktree *tree, const char *text);
uint32_t stacktree__add_routine(struct stacktree *tree, const char *name, const char *object,
				enum routine_kind kind);
uint32_t stacktree__add_function(struct stacktree *tree, const struct named_function *function,
				 enum routine_kind kind);
/* The routine's texts and start, with its id. */
struct named_function stacktree__function(const struct stacktree *tree, uint32_t id);
uint32_t stacktree__add_call(struct stacktree *tree, uint32_t caller, uint32_t routine);

static inline const char *stacktree__text(const struct stacktree *tree, uint32_t id)
{
	return strings__text(&tree->texts, id);
}

static inline struct routine stacktree__routine(const struct stacktree *tree, uint32_t id)
{
	return *(const struct routine *)intern__item(&tree->routines, id);
}

static inline struct call stacktree__call(const struct stacktree *tree, uint32_t id)
{
	return *(const struct call *)intern__item(&tree->calls, id);
}

/*
 * `rows` gives each call a row from 1 to `row_count`, or 0. This clears it wherever a call further
 * out has the same row. Adding up the subtrees that are left then counts a sample once in each row,
 * however recursive its stack.
 */
void stacktree__keep_outermost(const struct stacktree *tree, uint32_t *rows, size_t row_count);

/* A copy with the same ids, at the cost of a memcpy. It has no index: nothing may be added. */
struct intern intern_copy(const struct intern *table);
