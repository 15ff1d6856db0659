#include "output/report_text.h"

#define MAX_SRCLINE_WIDTH 32
#define MIN_NAME_WIDTH 24

struct section {
	struct screen *screen;
	const struct function_part *part;
	const char *name;
};

static void put_amount(const struct section *section, struct amount amount)
{
	report_text_percent(section->screen, amount, section->part->all->amount);
	screen__printf(section->screen, " %9s  ",
		       format_amount(amount, &section->part->all->counter).text);
}

/* The object is named where it changes. */
static void put_node(const struct section *section, struct amount amount, const char *sym,
		     const char *dso, const char *prefix)
{
	struct screen *screen = section->screen;
	size_t length = strlen(prefix);

	put_amount(section, amount);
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
static void put_children(const struct section *section, const struct call_tree *tree,
			 uint32_t parent_id, const char *parent_dso, const char *prefix)
{
	const struct call_node *nodes = tree->nodes.items, *parent = &nodes[parent_id];
	bool forks = parent->first_child &&
		     (parent->has_more || nodes[parent->first_child].next_sibling);

	for (uint32_t id = parent->first_child; id; id = nodes[id].next_sibling) {
		bool is_last = !nodes[id].next_sibling && !parent->has_more;
		struct tag tag = call_tree__tag_at(tree, id);
		const char *dso = call_tree__text(tree, tag.object);
		AUTO(free)
		char *own = xasprintf("%s%s", prefix, !forks ? "" : is_last ? "`- " : "|- ");
		AUTO(free)
		char *below = xasprintf("%s%s", prefix, !forks ? "" : is_last ? "   " : "|  ");

		put_node(section, nodes[id].total, call_tree__text(tree, tag.text),
			 dso == parent_dso ? "" : dso, own);
		put_children(section, tree, id, dso, below);
	}
	if (parent->has_more) {
		screen__printf(section->screen, "%19s%s%s...", "", prefix, forks ? "`- " : "");
		screen__newline(section->screen);
	}
}

static void put_tree(const struct section *section, const char *title, const struct call_tree *tree)
{
	const struct function_part *part = section->part;

	screen__newline(section->screen);
	report_text_heading(section->screen, "%7s %9s  %s", "Total", part->all->counter.heading,
			    title);
	put_node(section, part->total, section->name, part->dso, "");
	put_children(section, tree, 0, part->dso, "");
}

/* Once for each file: where it is, and what is wrong with its text. */
static void put_files(const struct section *section)
{
	struct strings seen = { 0 };

	vec_for_each(line, &section->part->lines) {
		size_t known = seen.texts.count;
		const char *remark = "";

		if (!line->line || strings__add(&seen, line->file, SIZE_MAX) < known)
			continue;
		if (!line->text)
			remark = " was not found, or is private; --source-dir says where to look";
		else if (line->is_newer)
			remark = " is newer than the recording, so its text may have moved";
		screen__cell(section->screen, "File:", 10);
		screen__paragraph(section->screen, "%s%s", line->file, remark);
	}
	strings__clear(&seen);
}

static void put_lines(const struct section *section)
{
	struct screen *screen = section->screen;
	int width = strlen("Line");

	vec_for_each(line, &section->part->lines)
		width = min_u64(max_u64(width, text_cells(line->srcline)), MAX_SRCLINE_WIDTH);
	screen__newline(screen);
	report_text_heading(screen, "%7s %7s %9s  %-*s  Text", "Self", "Total",
			    section->part->all->counter.heading, width, "Line");
	vec_for_each(line, &section->part->lines) {
		report_text_percent(screen, line->self, section->part->all->amount);
		screen__put(screen, " ");
		put_amount(section, line->total);
		if (line->text && *line->text) {
			screen__cell(screen, line->srcline, width);
			screen__cell(screen, "", 2);
			screen__put_head(screen, line->text);
		} else {
			screen__put(screen, line->srcline);
		}
		screen__newline(screen);
	}
	put_files(section);
}

static void put_share(const struct section *section, struct amount amount, const char *meaning)
{
	put_amount(section, amount);
	screen__paragraph(section->screen, "%s", meaning);
}

static void put_part(const struct section *section)
{
	const struct function_part *part = section->part;

	put_share(section, part->total, "total");
	put_share(section, part->self, "self");
	if (part->inlined_elsewhere.samples)
		put_share(section, part->inlined_elsewhere,
			  "more where it was inlined, which count for its callers");
	if (!part->total.samples)
		return;
	if (part->lines.count)
		put_lines(section);
	put_tree(section, "Callers", &part->callers);
	put_tree(section, "Callees", &part->callees);
}

void report_text_function(struct screen *screen, const struct overview *overview,
			  const struct function_view *view)
{
	report_text_header(screen, overview);
	screen__printf(screen, "Function: %s%s", view->name,
		       view->choice.inlined ? " (inlined)" : "");
	screen__newline(screen);
	report_text_lineless(screen, overview);
	vec_for_each(part, &view->parts) {
		screen__newline(screen);
		report_text_event(screen, part->all, overview->info->counter_count > 1);
		put_part(&(struct section){ screen, part, view->name });
		if (overview->wait_rows && part->all->counter.role == COUNTER_BLOCKED)
			report_text_wakers(screen, overview->wait_rows);
	}
}
