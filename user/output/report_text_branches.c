/* The lines that join the nodes of a tree of calls. */
#include "output/report_text.h"

#define MIN_NAME_WIDTH 24

void report_text_branch(struct screen *screen, const char *prefix, const char *sym, const char *dso)
{
	size_t length = strlen(prefix);

	/* Deep in a narrow terminal, the name matters more than the branches to its left. */
	while (screen->width && length &&
	       screen->column + (int)length + MIN_NAME_WIDTH > screen->width)
		length--;
	screen__put(screen, prefix + strlen(prefix) - length);
	screen__put(screen, sym);
	if (*dso && (!screen->width || screen->column + text_cells(dso) + 4 <= screen->width)) {
		screen__style(screen, STYLE_FAINT);
		screen__printf(screen, *dso == '[' ? "  %s" : "  (%s)", dso);
		screen__style(screen, STYLE_PLAIN);
	}
	screen__newline(screen);
}

/* An only child stands straight under its parent, so a long chain does not drift to the right. */
static void put_children(struct branches *branches, uint32_t parent_id, const char *parent_dso,
			 const char *prefix)
{
	const struct call_tree *tree = branches->tree;
	const struct call_node *nodes = tree->nodes.items, *parent = &nodes[parent_id];
	bool forks = parent->first_child &&
		     (parent->has_more || nodes[parent->first_child].next_sibling);

	for (uint32_t id = parent->first_child; id; id = nodes[id].next_sibling) {
		bool is_last = !nodes[id].next_sibling && !parent->has_more;
		const char *dso = call_tree__text(tree, call_tree__tag_at(tree, id).object);
		AUTO(free)
		char *own = xasprintf("%s%s", prefix, !forks ? "" : is_last ? "`- " : "|- ");
		AUTO(free)
		char *below = xasprintf("%s%s", prefix, !forks ? "" : is_last ? "   " : "|  ");
		AUTO(free) char *name = branches->begin_node(branches, id);

		report_text_branch(branches->screen, own, name, dso == parent_dso ? "" : dso);
		put_children(branches, id, dso, below);
	}
	if (parent->has_more) {
		screen__cell(branches->screen, "", branches->figures_width);
		report_text_branch(branches->screen, prefix, forks ? "`- ..." : "...", "");
	}
}

void report_text_branches(struct branches *branches, const char *root_dso)
{
	put_children(branches, 0, root_dso, "");
}
