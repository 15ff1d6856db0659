#include "output/report_text.h"

#define MAX_SRCLINE_WIDTH 32
#define MIN_NAME_WIDTH 24

struct section {
	struct screen *screen;
	const struct function_part *part;
	bool is_wait;
};

static void put_amount(const struct section *section, struct amount amount)
{
	report_text_percent(section->screen, amount, section->part->all);
	screen__printf(section->screen, " %9s  ", format_amount(amount, section->is_wait).text);
}

static void put_node(const struct section *section, const struct path_node *node,
		     const struct path_node *parent, const char *prefix)
{
	struct screen *screen = section->screen;
	bool moved = *node->dso && (!parent || node->dso != parent->dso);
	size_t length = strlen(prefix);

	put_amount(section, node->amount);
	/* Deep in a narrow terminal, the name matters more than the branches to its left. */
	while (screen->width && length &&
	       screen->column + (int)length + MIN_NAME_WIDTH > screen->width)
		length--;
	screen__put(screen, prefix + strlen(prefix) - length);
	screen__put(screen, node->sym);
	if (moved &&
	    (!screen->width || screen->column + text_cells(node->dso) + 4 <= screen->width)) {
		screen__style(screen, STYLE_FAINT);
		screen__printf(screen, *node->dso == '[' ? "  %s" : "  (%s)", node->dso);
		screen__style(screen, STYLE_PLAIN);
	}
	screen__newline(screen);
}

/* An only child stands straight under its parent, so a long chain does not drift to the right. */
static void put_children(const struct section *section, const struct path_node *nodes,
			 const struct path_node *parent, const char *prefix)
{
	bool forks = parent->first_child &&
		     (parent->has_more || nodes[parent->first_child].next_sibling);

	for (uint32_t id = parent->first_child; id; id = nodes[id].next_sibling) {
		bool is_last = !nodes[id].next_sibling && !parent->has_more;
		AUTO(free)
		char *own = xasprintf("%s%s", prefix, !forks ? "" : is_last ? "`- " : "|- ");
		AUTO(free)
		char *below = xasprintf("%s%s", prefix, !forks ? "" : is_last ? "   " : "|  ");

		put_node(section, &nodes[id], parent, own);
		put_children(section, nodes, &nodes[id], below);
	}
	if (parent->has_more) {
		screen__printf(section->screen, "%19s%s%s...", "", prefix, forks ? "`- " : "");
		screen__newline(section->screen);
	}
}

static void put_tree(const struct section *section, const char *title, const struct path_tree *tree)
{
	screen__newline(section->screen);
	report_text_heading(section->screen, "%7s %9s  %s", "Total",
			    amount_heading(section->is_wait), title);
	put_node(section, tree->nodes.items, NULL, "");
	put_children(section, tree->nodes.items, tree->nodes.items, "");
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
			    amount_heading(section->is_wait), width, "Line");
	vec_for_each(line, &section->part->lines) {
		report_text_percent(screen, line->self, section->part->all);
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
		if (!part->all.samples)
			continue;
		screen__newline(screen);
		report_text_event(screen, overview, part->counter, part->all,
				  overview->info->counter_count > 1);
		put_part(&(struct section){
			screen, part, source_info__is_off_cpu(overview->info, part->counter) });
	}
}
