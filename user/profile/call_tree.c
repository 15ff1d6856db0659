#include "profile/call_tree.h"

static uint32_t add_tag(struct call_tree *tree, struct tag tag)
{
	tag.text = tag.text ?: tag.object ?: names__add_text(&tree->profile->names, "[unknown]");
	if (tree->respell)
		tree->respell(tree, &tag);
	return intern__add(&tree->tags, &tag);
}

uint32_t call_tree__add_tag(struct call_tree *tree, uint32_t stack)
{
	const struct names *names = &tree->profile->names;
	uint32_t id = paths__step(&tree->profile->stacks, stack).item;

	vec_extend(&tree->tag_by_frame, (size_t)id + 1);
	if (!tree->tag_by_frame.items[id]) {
		struct named_frame frame = names__frame(names, id);
		struct function function = names__function(names, frame.function);
		bool has_line = frame.file && frame.line;

		tree->tag_by_frame.items[id] =
			1 + add_tag(tree, (struct tag){ names__shown(names, frame.function),
							function.object, has_line ? frame.file : 0,
							has_line ? frame.line : 0, function.look });
	}
	return tree->tag_by_frame.items[id] - 1;
}

uint32_t call_tree__descend(struct call_tree *tree, uint32_t node, uint32_t tag)
{
	uint32_t child = paths__add(&tree->paths, node, tag);

	if (child == tree->nodes.count)
		vec_push(&tree->nodes, (struct call_node){ tree->nodes.items[node].depth + 1 });
	return child;
}

uint32_t *call_tree__fill(struct call_tree *tree, uint64_t counters, bool with_threads)
{
	const struct profile *profile = tree->profile;
	uint32_t *ends = xcalloc(profile->entries.count + 1, sizeof(*ends));
	struct path_cursor path = { 0 };
	VEC(uint32_t) nodes = { 0 }; /* the top, and then one for each frame of the path */

	vec_push(&nodes, 0);
	for (uint32_t id = 0; id < profile->entries.count; id++) {
		struct entry entry = profile__entry(profile, id);
		struct labels labels = profile__labels(profile, entry.labels);
		struct tag thread = { labels.comm, labels.cgroup, .look = LOOK_THREAD };

		if (!(counters >> labels.counter & 1))
			continue;
		uint32_t top =
			with_threads ? call_tree__descend(tree, 0, add_tag(tree, thread)) : 0;
		size_t kept = path_cursor__move(&path, &profile->stacks, entry.stack);

		nodes.count = nodes.items[0] == top ? kept + 1 : 1;
		nodes.items[0] = top;
		for (size_t at = nodes.count - 1; at < path.ids.count; at++)
			vec_push(&nodes,
				 call_tree__descend(tree, nodes.items[at],
						    call_tree__add_tag(tree, path.ids.items[at])));
		ends[id] = nodes.items[nodes.count - 1];
		amount__add(&tree->nodes.items[ends[id]].total, profile->amounts.items[id]);
	}
	path_cursor__release(&path);
	vec_free(&nodes);
	return ends;
}

struct sorting {
	const struct call_tree *tree;
	enum tree_order order;
};

static int compare_siblings(const void *left, const void *right, void *context)
{
	const struct sorting *sorting = context;
	const struct call_tree *tree = sorting->tree;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	struct tag first = call_tree__tag_at(tree, a), second = call_tree__tag_at(tree, b);
	int order =
		sorting->order == TREE_HEAVIEST_FIRST
			? amount__compare(tree->nodes.items[a].total, tree->nodes.items[b].total)
			: 0;

	return order
		       ?: strcmp(call_tree__text(tree, first.text), call_tree__text(tree, second.text))
		       ?: strcmp(call_tree__text(tree, first.object),
				 call_tree__text(tree, second.object))
		       ?: compare_u64(a, b);
}

static void link_child(struct call_tree *tree, uint32_t id)
{
	struct call_node *parent = &tree->nodes.items[call_tree__step(tree, id).parent];

	tree->nodes.items[id].next_sibling = parent->first_child;
	parent->first_child = id;
}

void call_tree__link(struct call_tree *tree, enum tree_order order, double min_percent)
{
	struct call_node *nodes = tree->nodes.items;
	VEC(uint32_t) children = { 0 };

	for (size_t id = tree->nodes.count; --id;)
		amount__add(&nodes[call_tree__step(tree, id).parent].total, nodes[id].total);
	for (size_t id = 1; id < tree->nodes.count; id++) {
		if (amount__percent(nodes[id].total, nodes[0].total) >= min_percent)
			link_child(tree, id);
		else
			nodes[call_tree__step(tree, id).parent].has_more = true;
	}
	vec_for_each(node, &tree->nodes) {
		for (uint32_t id = node->first_child; id; id = nodes[id].next_sibling)
			vec_push(&children, id);
		if (children.count > 1)
			qsort_r(children.items, children.count, sizeof(*children.items),
				compare_siblings, &(struct sorting){ tree, order });
		for (node->first_child = 0; children.count;)
			link_child(tree, children.items[--children.count]);
	}
	vec_free(&children);
}

uint32_t call_tree__skip(const struct call_tree *tree, uint32_t node)
{
	while (node && !tree->nodes.items[node].next_sibling)
		node = call_tree__step(tree, node).parent;
	return tree->nodes.items[node].next_sibling;
}

uint32_t call_tree__next(const struct call_tree *tree, uint32_t node)
{
	return tree->nodes.items[node].first_child ?: call_tree__skip(tree, node);
}

uint64_t call_tree__self(const struct call_tree *tree, uint32_t node)
{
	const struct call_node *nodes = tree->nodes.items;
	uint64_t self = nodes[node].total.period;

	for (uint32_t id = nodes[node].first_child; id; id = nodes[id].next_sibling)
		self -= nodes[id].total.period;
	return self;
}

void call_tree__init(struct call_tree *tree, struct profile *profile)
{
	*tree = (struct call_tree){ profile, .tags = INTERN_OF(struct tag) };
	paths__init(&tree->paths);
	vec_extend(&tree->nodes, 1);
}

void call_tree__release(struct call_tree *tree)
{
	vec_free(&tree->nodes);
	paths__release(&tree->paths);
	intern__clear(&tree->tags);
	vec_free(&tree->tag_by_frame);
}
