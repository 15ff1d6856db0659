/* The queries of a comparison's profile, in which a sample's group is its side. */
#pragma once

#include "profile/call_tree.h"
#include "profile/comparison.h"

/* Once both recordings have been fed: gives each event its total and its rows, not yet judged. */
void comparison__add_rows(struct comparison *comparison);

/* One event's call paths, under their labels if comm or cgroup is a key. */
struct compared_tree {
	struct call_tree calls;
	const struct comparison *comparison;
	const struct compared_event *event;
	struct amount (*amounts)[SIDE_COUNT]; /* by node, each with all that it called */
	double p_limit;
};

/* After comparison__judge. It needs the option `with_trees`. */
void compared_tree__init(struct compared_tree *tree, const struct comparison *comparison,
			 const struct compared_event *event);
void compared_tree__release(struct compared_tree *tree);
/* The change in one call path, tested among all of them. */
struct change compared_tree__change(const struct compared_tree *tree, uint32_t node);
