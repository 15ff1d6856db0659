#include "profile/program_tree.h"

#include "profile/symbol_choice.h"

struct builder {
	struct program_tree *view;
	struct profile *profile;
	uint32_t *group_by_labels; /* an index into the groups, plus one */
	struct path_cursor path; /* of the entry at hand */
};

static struct keys group_keys(const struct keys *keys)
{
	struct keys kept = { 0 };

	for (size_t i = 0; i < keys->count; i++)
		if (keys->items[i] != KEY_DSO && keys->items[i] != KEY_SYM &&
		    keys->items[i] != KEY_SRCLINE)
			kept.items[kept.count++] = keys->items[i];
	return kept;
}

struct keys program_tree__profile_keys(const struct program_tree *view)
{
	struct keys keys = group_keys(&view->keys);

	keys.items[keys.count++] = KEY_SYM;
	if (view->style.by_line)
		keys.items[keys.count++] = KEY_SRCLINE;
	return keys;
}

static void find_groups(struct builder *builder)
{
	struct rows *groups = &builder->view->groups;

	groups->keys = group_keys(&builder->view->keys);
	if (groups->keys.count)
		rows__build(groups, builder->profile);
	for (size_t i = 0; i < groups->count; i++)
		builder->group_by_labels[intern__add(&builder->profile->labels,
						     &groups->items[i].labels)] = i + 1;
}

/* A group's tag has its index for a line. */
static uint32_t add_group(const struct builder *builder, struct call_tree *tree, uint32_t labels)
{
	uint32_t group = builder->group_by_labels[labels];
	struct tag tag = { .line = group - 1, .look = LOOK_THREAD };

	return group ? call_tree__descend(tree, 0, intern__add(&tree->tags, &tag)) : 0;
}

/* The frame of the path that is so many steps from where the tree starts. */
static uint32_t stack_at(const struct builder *builder, size_t step)
{
	bool is_reversed = builder->view->style.start == START_AT_CALLEE;

	return builder->path.ids.items[is_reversed ? builder->path.ids.count - 1 - step : step];
}

static bool is_chosen(const struct builder *builder)
{
	const struct program_tree *view = builder->view;
	const struct names *names = &builder->profile->names;
	size_t steps = view->style.start == START_AT_CALLEE ? 1 : builder->path.ids.count;

	for (size_t step = 0; view->symbols->count && step < steps; step++) {
		uint32_t function =
			profile__leaf(builder->profile, stack_at(builder, step)).function;

		if (is_chosen_symbol(view->symbols,
				     names__text(names, names__shown(names, function))))
			return true;
	}
	return !view->symbols->count;
}

static void add_entry(struct builder *builder, struct tree_part *part, uint32_t id)
{
	const struct program_tree *view = builder->view;
	struct entry entry = profile__entry(builder->profile, id);
	struct amount amount = builder->profile->amounts.items[id];
	struct call_tree *tree = &part->tree;

	path_cursor__move(&builder->path, &builder->profile->stacks, entry.stack);
	if (!is_chosen(builder))
		return;
	size_t length = builder->path.ids.count;
	size_t shown =
		tree_style__is_list(&view->style) ? length : min_u64(length, view->max_depth);
	uint32_t node = add_group(builder, tree, entry.labels);

	for (size_t step = 0; step < shown; step++)
		node = call_tree__descend(tree, node,
					  call_tree__add_tag(tree, stack_at(builder, step)));
	amount__add(&tree->nodes.items[node].total, amount);
	vec_extend(&part->ends, tree->nodes.count);
	if (shown == length)
		amount__add(&part->ends.items[node], amount);
	else
		tree->nodes.items[node].has_more = true;
}

static void limit_branches(struct call_tree *tree, uint32_t most)
{
	struct call_node *nodes = tree->nodes.items;

	vec_for_each(node, &tree->nodes) {
		uint32_t last = node->first_child;

		for (uint32_t count = 1; last && count < most; count++)
			last = nodes[last].next_sibling;
		if (!last || !nodes[last].next_sibling)
			continue;
		nodes[last].next_sibling = 0;
		node->has_more = true;
	}
}

static int compare_stacks(const void *left, const void *right, void *ends)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct amount *amounts = ends;

	return amount__compare(amounts[a], amounts[b]) ?: compare_u64(a, b);
}

static void list_stacks(struct tree_part *part, const struct tree_style *style)
{
	for (uint32_t id = 1; id < part->ends.count; id++)
		if (part->ends.items[id].samples &&
		    amount__percent(part->ends.items[id], part->all->amount) >= style->min_percent)
			vec_push(&part->stacks, id);
	if (part->stacks.count > 1)
		qsort_r(part->stacks.items, part->stacks.count, sizeof(*part->stacks.items),
			compare_stacks, part->ends.items);
	if (style->max_branches)
		part->stacks.count = min_u64(part->stacks.count, style->max_branches);
}

static struct tree_part build_part(struct builder *builder, uint32_t counter)
{
	const struct tree_style *style = &builder->view->style;
	struct profile *profile = builder->profile;
	struct tree_part part = { &profile->totals[counter] };

	call_tree__init(&part.tree, profile);
	for (uint32_t id = 0; id < profile->entries.count; id++)
		if (profile__counter_of(profile, id) == counter)
			add_entry(builder, &part, id);
	call_tree__link(&part.tree, TREE_HEAVIEST_FIRST, style->min_percent);
	/* Nearly every node has a slight branch. A line for each would bury the others. */
	vec_for_each(node, &part.tree.nodes)
		node->has_more &= !node->first_child;
	if (tree_style__is_list(style))
		list_stacks(&part, style);
	else if (style->max_branches)
		limit_branches(&part.tree, style->max_branches);
	return part;
}

void program_tree__build(struct program_tree *view, struct profile *profile)
{
	AUTO(free) uint32_t *groups = xcalloc(profile->labels.count + 1, sizeof(*groups));
	struct builder builder = { view, profile, groups };

	find_groups(&builder);
	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		if (profile->totals[i].amount.samples)
			vec_push(&view->parts, build_part(&builder, i));
	path_cursor__release(&builder.path);
}

void program_tree__release(struct program_tree *view)
{
	vec_for_each(part, &view->parts) {
		call_tree__release(&part->tree);
		vec_free(&part->ends);
		vec_free(&part->stacks);
	}
	vec_free(&view->parts);
	rows__release(&view->groups);
}

const struct row *program_tree__group(const struct program_tree *view, const struct tree_part *part,
				      uint32_t node)
{
	struct tag tag = call_tree__tag_at(&part->tree, node);

	return tag.look == LOOK_THREAD ? &view->groups.items[tag.line] : NULL;
}

struct amount program_tree__self(const struct program_tree *view, const struct tree_part *part,
				 uint32_t node)
{
	uint32_t parent = call_tree__step(&part->tree, node).parent;

	if (view->style.start != START_AT_CALLEE)
		return part->ends.items[node];
	bool is_first = !program_tree__group(view, part, node) &&
			(!parent || program_tree__group(view, part, parent));

	return is_first ? part->tree.nodes.items[node].total : (struct amount){ 0 };
}
