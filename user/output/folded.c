/*
 * Different stacks can print alike, since they differ by offsets and lines show only names. So the
 * lines are first gathered in a tree of their words, which merges them without holding their text.
 */
#include "output/folded.h"

#include <inttypes.h>

#include "base/intern.h"
#include "base/text.h"
#include "output/profile_export.h"

struct edge {
	uint32_t parent, word;
};

struct node {
	uint32_t first_child, next_sibling; /* 0 for none: the root is nobody's child */
	uint64_t samples;
};

struct tree {
	const struct catalog *catalog;
	struct names *names;
	struct strings words;
	VEC(uint32_t) word_by_name; /* user and kernel in turn; a word's id plus one */
	struct intern edges; /* a node's id is that of the edge into it */
	VEC(struct node) nodes;
	VEC(uint32_t) path;
};

static uint32_t add_word(struct tree *tree, const char *text, const char *suffix)
{
	AUTO(free) char *word = xasprintf("%s%s", *text ? text : "[unknown]", suffix);

	text_sanitize(word);
	for (char *at = word; (at = strchr(at, ';'));)
		*at = '_';
	return strings__add(&tree->words, word, strlen(word));
}

static uint32_t frame_word(struct tree *tree, uint32_t frame, bool in_kernel)
{
	uint32_t name = names__of_frame(tree->names, frame);
	size_t at = 2 * (size_t)name + in_kernel;

	vec_extend(&tree->word_by_name, at + 1);
	if (!tree->word_by_name.items[at])
		tree->word_by_name.items[at] =
			1 + add_word(tree, names__text(tree->names, name), in_kernel ? "_[k]" : "");
	return tree->word_by_name.items[at] - 1;
}

static uint32_t descend(struct tree *tree, uint32_t parent, uint32_t word)
{
	uint32_t node = intern__add(&tree->edges, &(struct edge){ parent, word });

	vec_extend(&tree->nodes, (size_t)node + 1);
	return node;
}

static uint32_t descend_stack(struct tree *tree, uint32_t node, uint32_t id, bool in_kernel)
{
	while (id) {
		struct stack stack = catalog__stack(tree->catalog, id);

		vec_push(&tree->path, stack.frame);
		id = stack.callers;
	}
	while (tree->path.count)
		node = descend(tree, node,
			       frame_word(tree, tree->path.items[--tree->path.count], in_kernel));
	return node;
}

static void add_entries(struct tree *tree, const struct profile *profile, uint32_t counter)
{
	uint32_t truncated = add_word(tree, "[truncated]", "");
	VEC(uint32_t) tops = { 0 }; /* by labels */

	descend(tree, UINT32_MAX, truncated);
	for (size_t i = 0; i < profile__entry_count(profile); i++) {
		struct profile_entry entry = profile__entry(profile, i);
		struct labels labels = profile__labels(profile, entry.labels);

		if (labels.counter != counter)
			continue;
		vec_extend(&tops, (size_t)entry.labels + 1);
		if (!tops.items[entry.labels])
			tops.items[entry.labels] =
				descend(tree, 0, add_word(tree, labels.comm, ""));
		uint32_t node = tops.items[entry.labels];

		if (entry.truncated)
			node = descend(tree, node, truncated);
		node = descend_stack(tree, node, entry.user_stack, false);
		node = descend_stack(tree, node, entry.kernel_stack, true);
		tree->nodes.items[node].samples += entry.samples;
	}
	vec_free(&tops);
}

static struct edge edge_into(const struct tree *tree, uint32_t node)
{
	return *(const struct edge *)intern__item(&tree->edges, node);
}

static const char *word_of(const struct tree *tree, uint32_t node)
{
	return strings__text(&tree->words, edge_into(tree, node).word);
}

static int compare_nodes(const void *left, const void *right, void *tree)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return compare_u64(edge_into(tree, a).parent, edge_into(tree, b).parent)
		       ?: strcmp(word_of(tree, a), word_of(tree, b));
}

static void link_children(struct tree *tree)
{
	size_t count = tree->nodes.count - 1;
	AUTO(free) uint32_t *order = xcalloc(count + 1, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = i + 1;
	qsort_r(order, count, sizeof(*order), compare_nodes, tree);
	while (count--) {
		struct node *parent = &tree->nodes.items[edge_into(tree, order[count]).parent];

		tree->nodes.items[order[count]].next_sibling = parent->first_child;
		parent->first_child = order[count];
	}
}

static void print_line(FILE *out, const struct tree *tree, uint64_t samples)
{
	for (size_t i = 0; i < tree->path.count; i++) {
		if (i)
			fputc_unlocked(';', out);
		fputs_unlocked(word_of(tree, tree->path.items[i]), out);
	}
	fprintf(out, " %" PRIu64 "\n", samples);
}

static void print_tree(FILE *out, struct tree *tree)
{
	const struct node *nodes = tree->nodes.items;

	for (uint32_t node = nodes[0].first_child; node && !ferror(out);) {
		vec_push(&tree->path, node);
		if (nodes[node].samples)
			print_line(out, tree, nodes[node].samples);
		node = nodes[node].first_child;
		while (!node && tree->path.count)
			node = nodes[tree->path.items[--tree->path.count]].next_sibling;
	}
}

static int write_folded(const struct profile_export *export)
{
	FILE *out = export->context->out;
	struct tree tree = { .catalog = export->context->catalog,
			     .names = export->names,
			     .edges = INTERN_OF(struct edge) };

	add_entries(&tree, export->profile, profile_export__one_counter(export));
	link_children(&tree);
	print_tree(out, &tree);
	strings__clear(&tree.words);
	intern__clear(&tree.edges);
	vec_free(&tree.word_by_name);
	vec_free(&tree.nodes);
	vec_free(&tree.path);
	return 0;
}

struct exporter *folded_exporter__new(const struct export_context *context)
{
	return profile_exporter__new(context, (struct keys){ { KEY_COMM }, 1 }, write_folded);
}
