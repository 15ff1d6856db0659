/* How `report -g` lays out its stacks, in the words of perf's option. */
#pragma once

#include "base/util.h"

#define TREE_STYLE_WORDS "graph, fractal, flat, folded, none, caller, callee, function and srcline"

enum tree_shape {
	SHAPE_NONE,
	SHAPE_GRAPH, /* a tree, with shares of the whole */
	SHAPE_FRACTAL, /* a tree, with each share of its parent's */
	SHAPE_FLAT, /* whole stacks, with a line for each frame */
	SHAPE_FOLDED, /* whole stacks, each on one line */
};

enum tree_start {
	START_UNSAID,
	START_AT_CALLER, /* the outermost frame comes first */
	START_AT_CALLEE,
};

struct tree_style {
	enum tree_shape shape;
	enum tree_start start;
	bool by_line; /* calls from different lines of a function are kept apart */
	bool has_min_percent;
	double min_percent;
	uint32_t max_branches; /* under one node, or stacks in a list; 0 for no limit */
};

/*
 * Applies a list such as `graph,0.5,caller`. Words may be shortened and come in any order; the
 * first number is `min_percent` and the second `max_branches`. False, with no change, for anything
 * else.
 */
bool tree_style__parse(struct tree_style *style, const char *list);

static inline bool tree_style__is_list(const struct tree_style *style)
{
	return style->shape == SHAPE_FLAT || style->shape == SHAPE_FOLDED;
}
