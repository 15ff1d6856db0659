#include "profile/stacktree.h"

void stacktree__init(struct stacktree *tree)
{
	*tree = (struct stacktree){ .routines = INTERN_OF(struct routine),
				    .calls = INTERN_OF(struct call) };
	stacktree__add_text(tree, "");
	/* Values that no real entry has. */
	intern__add(&tree->routines, &(struct routine){ .kind = UINT32_MAX });
	stacktree__add_call(tree, 0, 0);
}

void stacktree__release(struct stacktree *tree)
{
	strings__clear(&tree->texts);
	intern__clear(&tree->routines);
	intern__clear(&tree->calls);
}

struct intern intern_copy(const struct intern *table)
{
	struct intern copy = { .item_size = table->item_size };

	if (!table->count)
		return copy;
	copy.items = xmemdup(table->items, table->count * table->item_size);
	copy.count = copy.capacity = table->count;
	return copy;
}

struct named_function stacktree__function(const struct stacktree *tree, uint32_t id)
{
	struct routine routine = stacktree__routine(tree, id);

	return (struct named_function){ .object = stacktree__text(tree, routine.object),
					.name = stacktree__text(tree, routine.name),
					.symbol = stacktree__text(tree, routine.symbol),
					.build = routine.build,
					.start = routine.start,
					.id = id };
}

void stacktree__tell_apart(struct stacktree *tree)
{
	struct routine *routines = (struct routine *)tree->routines.items;
	VEC(struct named_function) functions = { 0 };

	for (uint32_t id = 0; id < tree->routines.count; id++)
		if (routines[id].build)
			vec_push(&functions, stacktree__function(tree, id));
	same_names__label(functions.items, functions.count);
	vec_for_each(function, &functions) {
		if (!function->label)
			continue;
		routines[function->id].name = tree->texts.texts.count;
		vec_push(&tree->texts.texts, function->label);
	}
	vec_free(&functions);
}

void stacktree__copy(struct stacktree *copy, const struct stacktree *tree)
{
	*copy = (struct stacktree){ .routines = intern_copy(&tree->routines),
				    .calls = intern_copy(&tree->calls) };
	vec_for_each(text, &tree->texts.texts)
		vec_push(&copy->texts.texts, xstrdup(*text));
}

size_t stacktree__memory(const struct stacktree *tree)
{
	return tree->texts.bytes + intern__memory(&tree->texts.index) +
	       intern__memory(&tree->routines) + intern__memory(&tree->calls);
}

uint32_t stacktree__add_text(struct stacktree *tree, const char *text)
{
	return strings__add(&tree->texts, text, strlen(text));
}

uint32_t stacktree__add_function(struct stacktree *tree, const struct named_function *function,
				 enum routine_kind kind)
{
	struct routine routine = { .kind = kind,
				   .build = function->build,
				   .start = function->start };

	routine.name = stacktree__add_text(tree, function->name);
	routine.object = stacktree__add_text(tree, function->object);
	routine.symbol = stacktree__add_text(tree, function->symbol);
	return intern__add(&tree->routines, &routine);
}

uint32_t stacktree__add_routine(struct stacktree *tree, const char *name, const char *object,
				enum routine_kind kind)
{
	return stacktree__add_function(
		tree, &(struct named_function){ .object = object, .name = name, .symbol = "" },
		kind);
}

uint32_t stacktree__add_call(struct stacktree *tree, uint32_t caller, uint32_t routine)
{
	return intern__add(&tree->calls, &(struct call){ caller, routine });
}

struct links {
	uint32_t callee, sibling;
};

/* Leaves out the branches that hold no row. */
static struct links *link_calls(const struct stacktree *tree, const uint32_t *rows)
{
	struct links *links = xcalloc(tree->calls.count, sizeof(*links));

	for (uint32_t id = tree->calls.count - 1; id; id--) {
		uint32_t caller = stacktree__call(tree, id).caller;

		if (rows[id] || links[id].callee) {
			links[id].sibling = links[caller].callee;
			links[caller].callee = id;
		}
	}
	return links;
}

void stacktree__keep_outermost(const struct stacktree *tree, uint32_t *rows, size_t row_count)
{
	AUTO(free) struct links *links = link_calls(tree, rows);
	AUTO(free) bool *is_open = xcalloc(row_count + 1, sizeof(*is_open));

	for (uint32_t id = links[0].callee; id;) {
		if (is_open[rows[id]])
			rows[id] = 0;
		is_open[rows[id]] = true;
		if (links[id].callee) {
			id = links[id].callee;
			continue;
		}
		for (; id && !links[id].sibling; id = stacktree__call(tree, id).caller)
			is_open[rows[id]] = false;
		is_open[rows[id]] = false;
		id = links[id].sibling;
	}
}
