/*
 * The calls of a whole recording, as one tree for each counter. Under the root there is a node for
 * each group, such as a thread's name, if any key is one of a sample and not of a frame.
 */
#pragma once

#include "profile/call_tree.h"
#include "profile/filter.h"
#include "profile/rows.h"
#include "profile/tree_style.h"

struct tree_part {
	const struct counter_total *all;
	struct call_tree tree;
	VEC(struct amount) ends; /* by node: the stacks that go no further */
	VEC(uint32_t) stacks; /* for a list: the nodes where they end, the heaviest first */
};

/* Set the fields before `groups`, and zero the rest. */
struct program_tree {
	struct tree_style style; /* with a start and a share */
	struct keys keys;
	uint32_t max_depth;
	/* Unless it is empty, a stack must hold one of these; from the callee, begin with one. */
	const struct name_list *symbols;
	struct rows groups; /* their keys are those of `keys` that tell groups apart */
	VEC(struct tree_part) parts; /* one for each counter that has samples */
};

/* The keys that a profile for this tree must have. */
struct keys program_tree__profile_keys(const struct program_tree *view);
/* The profile keeps the texts. */
void program_tree__build(struct program_tree *view, struct profile *profile);
void program_tree__release(struct program_tree *view);

/* The group that a node stands for, or NULL if it is a frame. */
const struct row *program_tree__group(const struct program_tree *view, const struct tree_part *part,
				      uint32_t node);
/* The samples that were taken in a node's function itself. */
struct amount program_tree__self(const struct program_tree *view, const struct tree_part *part,
				 uint32_t node);
