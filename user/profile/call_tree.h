/*
 * A profile's stacks, merged by how their frames are shown: from the outermost frame for a flame
 * graph, or from one function to its callers or callees.
 */
#pragma once

#include "profile/profile.h"

/* How a frame is shown. The first three are texts of the profile. */
struct tag {
	uint32_t text, object, file;
	uint32_t line, look;
};

/* Node 0 is the root, and is nobody's child or sibling. A node comes after its parent. */
struct call_node {
	uint32_t depth;
	uint32_t first_child, next_sibling; /* after call_tree__link */
	bool has_more; /* children that were left out */
	struct amount total; /* until call_tree__link, only its own part */
};

/* The fields after `nodes` are private. */
struct call_tree {
	struct profile *profile;
	/* May be set, to change a tag. Frames that are left with equal tags are merged. */
	void (*respell)(struct call_tree *tree, struct tag *tag);
	VEC(struct call_node) nodes;
	struct paths paths; /* of tags, by node */
	struct intern tags;
	VEC(uint32_t) tag_by_frame; /* an id plus one */
};

/* Add nothing before profile__finish, if that is called at all. */
void call_tree__init(struct call_tree *tree, struct profile *profile);
void call_tree__release(struct call_tree *tree);

/* The tag of a stack's innermost frame. */
uint32_t call_tree__add_tag(struct call_tree *tree, uint32_t stack);
/* The child with this tag, which is made if it is new. */
uint32_t call_tree__descend(struct call_tree *tree, uint32_t node, uint32_t tag);
/*
 * Adds the entries of these counters, each under its comm and cgroup if `with_threads`. Gives each
 * entry's node, or 0; the caller frees that.
 */
uint32_t *call_tree__fill(struct call_tree *tree, uint64_t counters, bool with_threads);

enum tree_order {
	TREE_BY_TEXT,
	TREE_HEAVIEST_FIRST,
};

/* Once, at the end: adds up the totals, and links the nodes with at least this share of all. */
void call_tree__link(struct call_tree *tree, enum tree_order order, double min_percent);
/* Depth first: the node after this one and its descendants, or after it alone. 0 at the end. */
uint32_t call_tree__skip(const struct call_tree *tree, uint32_t node);
uint32_t call_tree__next(const struct call_tree *tree, uint32_t node);
/* The weight that is in none of its linked children. */
uint64_t call_tree__self(const struct call_tree *tree, uint32_t node);

/* A node's parent, and as the item its tag. */
static inline struct path_step call_tree__step(const struct call_tree *tree, uint32_t node)
{
	return paths__step(&tree->paths, node);
}

static inline size_t call_tree__tag_count(const struct call_tree *tree)
{
	return tree->tags.count;
}

static inline struct tag call_tree__tag(const struct call_tree *tree, uint32_t id)
{
	return *(const struct tag *)intern__item(&tree->tags, id);
}

/* Not for the root. */
static inline struct tag call_tree__tag_at(const struct call_tree *tree, uint32_t node)
{
	return call_tree__tag(tree, call_tree__step(tree, node).item);
}

static inline const char *call_tree__text(const struct call_tree *tree, uint32_t text)
{
	return profile__text(tree->profile, text);
}
