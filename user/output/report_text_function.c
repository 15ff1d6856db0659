#include "output/report_text.h"

#define MAX_SRCLINE_WIDTH 32
#define AMOUNT_WIDTH 19

struct section {
	struct screen *screen;
	const struct function_part *part;
	const char *name;
	const struct wait_rows *wakers; /* or NULL */
};

static void put_amount(const struct section *section, struct amount amount)
{
	report_text_percent(section->screen, amount, section->part->all->amount);
	screen__printf(section->screen, " %9s  ",
		       format_amount(amount, &section->part->all->counter).text);
}

struct calls {
	struct branches branches;
	const struct section *section;
};

static char *begin_node(struct branches *branches, uint32_t node)
{
	const struct call_tree *tree = branches->tree;

	put_amount(container_of(branches, struct calls, branches)->section,
		   tree->nodes.items[node].total);
	return xstrdup(call_tree__text(tree, call_tree__tag_at(tree, node).text));
}

static void put_tree(const struct section *section, const char *title, const struct call_tree *tree)
{
	const struct function_part *part = section->part;
	struct calls calls = { { begin_node, section->screen, tree, AMOUNT_WIDTH }, section };

	screen__newline(section->screen);
	report_text_heading(section->screen, "%7s %9s  %s", "Total", part->all->counter.heading,
			    title);
	put_amount(section, part->total);
	report_text_branch(section->screen, "", section->name, part->dso);
	report_text_branches(&calls.branches, part->dso);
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
	if (section->wakers && part->all->counter.role == COUNTER_BLOCKED)
		report_text_wakers(section->screen, section->wakers);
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
		put_part(&(struct section){ screen, part, view->name, overview->wait_rows });
	}
}
