#include "profile/path_tree.h"

struct node_key {
	uint64_t parent;
	const char *sym, *dso;
};

static uint32_t add(struct path_tree *tree, struct node_key key, struct path_node node)
{
	tree->index.item_size = sizeof(key);
	uint32_t id = intern__add(&tree->index, &key);

	if (id == tree->nodes.count)
		vec_push(&tree->nodes, node);
	else
		amount__add(&tree->nodes.items[id].amount, node.amount);
	return id;
}

uint32_t path_tree__start(struct path_tree *tree, const char *sym, const char *dso,
			  struct amount amount)
{
	return add(tree, (struct node_key){ 0 }, (struct path_node){ sym, dso, amount });
}

uint32_t path_tree__step(struct path_tree *tree, uint32_t parent, const char *sym, const char *dso,
			 struct amount amount)
{
	return add(tree, (struct node_key){ parent, sym, dso },
		   (struct path_node){ sym, dso, amount, parent });
}

static int compare_nodes(const void *left, const void *right)
{
	const struct path_node *a = *(struct path_node *const *)left;
	const struct path_node *b = *(struct path_node *const *)right;

	return amount__compare(a->amount, b->amount) ?: strcmp(a->sym, b->sym) ?: strcmp(a->dso, b->dso);
}

void path_tree__finish(struct path_tree *tree, double min_percent)
{
	struct path_node *nodes = tree->nodes.items;
	VEC(struct path_node *) kept = { 0 };

	for (size_t i = 1; i < tree->nodes.count; i++) {
		if (amount__percent(nodes[i].amount, nodes[0].amount) >= min_percent)
			vec_push(&kept, &nodes[i]);
		else
			nodes[nodes[i].parent].has_more = true;
	}
	vec_sort(&kept, compare_nodes);
	while (kept.count) {
		struct path_node *node = kept.items[--kept.count];

		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = node - nodes;
	}
	vec_free(&kept);
}

void path_tree__release(struct path_tree *tree)
{
	vec_free(&tree->nodes);
	intern__clear(&tree->index);
}
