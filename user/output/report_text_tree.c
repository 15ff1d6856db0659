#include <inttypes.h>

#include "output/report_text.h"

#define PERCENT_WIDTH 8
#define AMOUNT_WIDTH 10

struct section {
	struct branches branches;
	const struct program_tree *view;
	const struct tree_part *part;
	bool has_self, has_samples; /* as columns */
};

static char *spell_group(const struct keys *keys, const struct row *group)
{
	char *text = xstrdup("");

	for (size_t i = 0; i < keys->count; i++) {
		enum key key = keys->items[i];
		AUTO(free) char *before = text;
		const char *gap = i ? ", " : "";

		text = key__is_number(key)
			       ? xasprintf("%s%s%s %" PRId64, before, gap, key__name(key),
					   row__number(group, key))
			       : xasprintf("%s%s%s", before, gap, row__text(group, key));
	}
	return text;
}

static char *spell_node(const struct section *section, uint32_t node)
{
	const struct call_tree *tree = &section->part->tree;
	const struct row *group = program_tree__group(section->view, section->part, node);
	struct tag tag = call_tree__tag_at(tree, node);

	if (group)
		return spell_group(&section->view->groups.keys, group);
	uint32_t srcline =
		tag.line ? names__add_srcline(&tree->profile->names, tag.file, tag.line) : 0;

	return xasprintf("%s%s%s%s", call_tree__text(tree, tag.text),
			 tag.look & LOOK_INLINED ? " (inlined)" : "", srcline ? " " : "",
			 call_tree__text(tree, srcline));
}

static void put_amount(const struct section *section, struct amount amount)
{
	struct screen *screen = section->branches.screen;

	screen__printf(screen, " %9s", format_amount(amount, &section->part->all->counter).text);
	if (section->has_samples)
		screen__printf(screen, " %9" PRIu64, amount.samples);
	screen__cell(screen, "", 2);
}

static char *begin_node(struct branches *branches, uint32_t node)
{
	const struct section *section = container_of(branches, struct section, branches);
	const struct tree_part *part = section->part;
	const struct call_node *nodes = part->tree.nodes.items;
	uint32_t parent = call_tree__step(&part->tree, node).parent;
	bool is_relative = section->view->style.shape == SHAPE_FRACTAL && parent;
	struct amount whole = is_relative ? nodes[parent].total : part->all->amount;
	struct amount self = program_tree__self(section->view, part, node);

	report_text_percent(branches->screen, nodes[node].total, whole);
	if (section->has_self) {
		screen__cell(branches->screen, "", self.samples ? 1 : PERCENT_WIDTH);
		if (self.samples)
			report_text_percent(branches->screen, self, whole);
	}
	put_amount(section, nodes[node].total);
	return spell_node(section, node);
}

static void put_stack(const struct section *section, uint32_t end)
{
	struct screen *screen = section->branches.screen;
	const struct tree_part *part = section->part;
	struct path_cursor path = { 0 };

	report_text_percent(screen, part->ends.items[end], part->all->amount);
	put_amount(section, part->ends.items[end]);
	path_cursor__move(&path, &part->tree.paths, end);
	/* A folded line is no use once it is cut to fit. */
	struct screen whole = { screen->out };

	vec_for_each(node, &path.ids) {
		AUTO(free) char *name = spell_node(section, *node);

		if (section->view->style.shape == SHAPE_FOLDED) {
			screen__put(&whole, node == path.ids.items ? "" : ";");
			screen__put(&whole, name);
		} else {
			screen__cell(screen, "", section->branches.figures_width - screen->column);
			report_text_branch(screen, "", name, "");
		}
	}
	screen__newline(screen);
	path_cursor__release(&path);
}

static void put_part(struct screen *screen, const struct overview *overview,
		     const struct program_tree *view, const struct tree_part *part)
{
	bool is_list = tree_style__is_list(&view->style);
	bool is_reversed = view->style.start == START_AT_CALLEE;
	struct section section = { { begin_node, screen, &part->tree },
				   view,
				   part,
				   .has_self = !is_list && !is_reversed,
				   .has_samples = report_text_adds_samples(overview, part->all) };

	section.branches.figures_width = PERCENT_WIDTH * (1 + section.has_self) +
					 AMOUNT_WIDTH * (1 + section.has_samples) + 1;
	screen__newline(screen);
	report_text_event(screen, part->all, overview->info->counter_count > 1);
	if (!(is_list ? part->stacks.count : part->tree.nodes.items[0].first_child)) {
		screen__paragraph(screen, "%s",
				  part->tree.nodes.count > 1
					  ? "No stack reaches --percent-limit."
					  : "No stack has a function that -S names.");
		return;
	}
	report_text_heading(screen, "%7s%s %9s%s  %s", section.has_self ? "Total" : "Share",
			    section.has_self ? "    Self" : "", part->all->counter.heading,
			    section.has_samples ? "   Samples" : "",
			    is_reversed ? "Function, then its callers"
					: "Function, then what it calls");
	vec_for_each(end, &part->stacks)
		put_stack(&section, *end);
	if (!is_list)
		report_text_branches(&section.branches, "");
}

void report_text_tree(struct screen *screen, const struct overview *overview,
		      const struct program_tree *view)
{
	report_text_header(screen, overview);
	if (!view->parts.count)
		report_text_why_empty(screen, overview);
	vec_for_each(part, &view->parts)
		put_part(screen, overview, view, part);
}
