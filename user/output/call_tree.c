#include "output/call_tree.h"

#include "base/text.h"

struct edge {
	uint32_t parent, tag;
};

static uint32_t add_word(struct call_tree *tree, const char *text, bool in_kernel)
{
	AUTO(free) char *word = xasprintf("%s%s", text, in_kernel ? "_[k]" : "");

	text_sanitize(word);
	for (char *at = word; (at = strchr(at, ';'));)
		*at = '_';
	return strings__add(&tree->texts, word, strlen(word));
}

static uint32_t add_tag(struct call_tree *tree, const char *text, struct tag tag)
{
	text = *text ? text : "[unknown]";
	if (tree->grain == GRAIN_WORD)
		tag = (struct tag){ add_word(tree, text,
					     (tag.look & LOOK_KIND_MASK) == LOOK_KERNEL) };
	else
		tag.text = strings__add(&tree->texts, text, strlen(text));
	return intern__add(&tree->tags, &tag);
}

static uint32_t describe_frame(struct call_tree *tree, uint32_t id, bool in_kernel)
{
	struct frame frame = catalog__frame(tree->catalog, id);
	struct dso dso = catalog__dso(tree->catalog, frame.dso);
	struct location location = catalog__location(tree->catalog, frame.location);
	struct tag tag = { .object = dso.name };

	tag.look = in_kernel ? LOOK_KERNEL : dso.kind == DSO_ANON ? LOOK_JIT : LOOK_USER;
	tag.look |= (location.inlined ? LOOK_INLINED : 0) | (frame.symbol ? 0 : LOOK_UNNAMED);
	if (!tree->is_told_apart && !location.inlined && dso.kind != DSO_ANON)
		tag.symbol = frame.symbol;
	if (tree->grain == GRAIN_LINE && location.file && location.line) {
		tag.file = location.file;
		tag.line = location.line;
	}
	return add_tag(tree, names__text(tree->names, names__of_frame(tree->names, id)), tag);
}

static uint32_t tag_of_frame(struct call_tree *tree, uint32_t frame, bool in_kernel)
{
	size_t at = 2 * (size_t)frame + in_kernel;

	vec_extend(&tree->tag_by_frame, at + 1);
	if (!tree->tag_by_frame.items[at])
		tree->tag_by_frame.items[at] = 1 + describe_frame(tree, frame, in_kernel);
	return tree->tag_by_frame.items[at] - 1;
}

static uint32_t descend(struct call_tree *tree, uint32_t parent, uint32_t tag)
{
	uint32_t node = 1 + intern__add(&tree->edges, &(struct edge){ parent, tag });

	if (node == tree->nodes.count)
		vec_push(&tree->nodes,
			 (struct call_node){ parent, tag, tree->nodes.items[parent].depth + 1 });
	return node;
}

static uint32_t descend_stack(struct call_tree *tree, uint32_t node, uint32_t id, bool in_kernel)
{
	struct u64map *ends = in_kernel ? &tree->kernel_ends : &tree->user_ends;
	uint64_t key = node * (1ULL << 32) + id;
	uint32_t known = id ? u64map__get(ends, key) : node;

	if (known || !id)
		return known;
	while (id) {
		struct stack stack = catalog__stack(tree->catalog, id);

		vec_push(&tree->path, stack.frame);
		id = stack.callers;
	}
	while (tree->path.count)
		node = descend(tree, node,
			       tag_of_frame(tree, tree->path.items[--tree->path.count], in_kernel));
	u64map__set(ends, key, node);
	return node;
}

uint32_t call_tree__add(struct call_tree *tree, const char *comm, bool truncated,
			uint32_t user_stack, uint32_t kernel_stack)
{
	uint32_t node = 0;

	if (comm)
		node = descend(tree, node,
			       add_tag(tree, comm, (struct tag){ .look = LOOK_THREAD }));
	if (truncated)
		node = descend(
			tree, node,
			add_tag(tree, "[truncated]", (struct tag){ .look = LOOK_TRUNCATED }));
	node = descend_stack(tree, node, user_stack, false);
	return descend_stack(tree, node, kernel_stack, true);
}

void call_tree__tell_apart(struct call_tree *tree)
{
	tree->is_told_apart = true;
	names__tell_apart(tree->names);
	for (size_t at = 0; at < tree->tag_by_frame.count; at++) {
		uint32_t tag_plus_one = tree->tag_by_frame.items[at], frame = at / 2;

		if (!tag_plus_one)
			continue;
		uint32_t name = names__of_frame(tree->names, frame);
		const char *text = names__text(tree->names, name);

		if (name == names__plain(tree->names, frame))
			continue;
		vec_extend(&tree->final_texts, tag_plus_one);
		tree->final_texts.items[tag_plus_one - 1] =
			1 + strings__add(&tree->texts, text, strlen(text));
	}
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct call_tree *tree = context;
	const struct call_node *a = &tree->nodes.items[*(const uint32_t *)left];
	const struct call_node *b = &tree->nodes.items[*(const uint32_t *)right];
	int order = compare_u64(a->parent, b->parent);

	order = order ?: strcmp(call_tree__text(tree, a->tag), call_tree__text(tree, b->tag));
	return order ?: compare_u64(a->tag, b->tag);
}

void call_tree__link(struct call_tree *tree)
{
	struct call_node *nodes = tree->nodes.items;
	size_t count = tree->nodes.count;
	AUTO(free) uint32_t *order = xcalloc(count, sizeof(*order));

	for (size_t i = count; --i;) {
		order[i] = i;
		nodes[i].total += nodes[i].self;
		nodes[nodes[i].parent].total += nodes[i].total;
	}
	nodes[0].total += nodes[0].self;
	qsort_r(order + 1, count - 1, sizeof(*order), compare_nodes, tree);
	while (--count) {
		struct call_node *node = &nodes[order[count]];

		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = order[count];
	}
}

uint32_t call_tree__skip(const struct call_tree *tree, uint32_t node)
{
	while (node && !tree->nodes.items[node].next_sibling)
		node = tree->nodes.items[node].parent;
	return tree->nodes.items[node].next_sibling;
}

uint32_t call_tree__next(const struct call_tree *tree, uint32_t node)
{
	return tree->nodes.items[node].first_child ?: call_tree__skip(tree, node);
}

size_t call_tree__tag_count(const struct call_tree *tree)
{
	return tree->tags.count;
}

struct tag call_tree__tag(const struct call_tree *tree, uint32_t id)
{
	struct tag tag = *(const struct tag *)intern__item(&tree->tags, id);

	if (id < tree->final_texts.count && tree->final_texts.items[id])
		tag.text = tree->final_texts.items[id] - 1;
	tag.symbol = 0;
	return tag;
}

const char *call_tree__text(const struct call_tree *tree, uint32_t tag)
{
	return strings__text(&tree->texts, call_tree__tag(tree, tag).text);
}

void call_tree__init(struct call_tree *tree, const struct catalog *catalog, enum tree_grain grain)
{
	*tree = (struct call_tree){
		.catalog = catalog,
		.names = names__new(catalog),
		.grain = grain,
		.tags = INTERN_OF(struct tag),
		.edges = INTERN_OF(struct edge),
	};
	vec_extend(&tree->nodes, 1);
}

void call_tree__release(struct call_tree *tree)
{
	names__free(MOVE(tree->names));
	strings__clear(&tree->texts);
	intern__clear(&tree->tags);
	intern__clear(&tree->edges);
	u64map__clear(&tree->user_ends);
	u64map__clear(&tree->kernel_ends);
	vec_free(&tree->nodes);
	vec_free(&tree->tag_by_frame);
	vec_free(&tree->final_texts);
	vec_free(&tree->path);
}
