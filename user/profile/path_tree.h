/* Paths of functions from one root, added up. */
#pragma once

#include "base/intern.h"
#include "profile/profile.h"

struct path_node {
	const char *sym, *dso;
	struct amount amount;
	uint32_t parent; /* this and the next two are indices; 0 is the root, and means none */
	uint32_t first_child, next_sibling; /* after path_tree__finish, the heaviest first */
	bool has_more; /* children that were left out */
};

/* Zeroed is empty. */
struct path_tree {
	VEC(struct path_node) nodes;
	struct intern index;
};

/* Adds to the root, and gives it. */
uint32_t path_tree__start(struct path_tree *tree, const char *sym, const char *dso,
			  struct amount amount);
/* Adds to a child, and gives it. Equal strings must have equal addresses, and outlive the tree. */
uint32_t path_tree__step(struct path_tree *tree, uint32_t parent, const char *sym, const char *dso,
			 struct amount amount);
/* Links the nodes that have at least this share of the root. */
void path_tree__finish(struct path_tree *tree, double min_percent);
void path_tree__release(struct path_tree *tree);
