/* Tables whose rows are a function and its callers: waits, their wakers, wall time and hits. */
#include <inttypes.h>

#include "output/report_text.h"

#define GAP 2
#define MIN_CODE_WIDTH 44
#define CODE_INDENT 9

struct table {
	struct screen *screen;
	const struct wait_row *first, *end;
	bool has_waits, has_samples; /* as columns */
	bool wraps_code; /* it is never cut */
	int kind_width, comm_width;
};

static void choose_widths(struct table *table)
{
	table->kind_width = strlen("Kind");
	table->comm_width = strlen("Command");
	for (const struct wait_row *row = table->first; row < table->end; row++) {
		table->kind_width = max_u64(table->kind_width, text_cells(row->kind));
		table->comm_width = max_u64(table->comm_width, text_cells(row->comm));
	}
}

/* The code matters most, so it gets a line of its own where little room is left. */
static void put_labels(const struct table *table, const char *kind, const char *comm)
{
	struct screen *screen = table->screen;

	screen__cell(screen, "", GAP);
	if (table->has_waits)
		screen__cell(screen, kind, table->kind_width + GAP);
	if (screen->width &&
	    screen->column + table->comm_width + GAP + MIN_CODE_WIDTH * (1 + table->wraps_code) >
		    screen->width) {
		screen__put(screen, comm);
		screen__newline(screen);
		screen__cell(screen, "", CODE_INDENT);
	} else {
		screen__cell(screen, comm, table->comm_width + GAP);
	}
}

static void put_heading(struct table *table, const char *last)
{
	struct screen *screen = table->screen;

	choose_widths(table);
	screen__style(screen, STYLE_HEADING);
	screen__printf(screen, "%7s %9s", "Share", table->first->all->counter.heading);
	if (table->has_samples)
		screen__printf(screen, " %9s", "Samples");
	if (table->has_waits)
		screen__printf(screen, " %8s %9s", "Waits", "Longest");
	put_labels(table, "Kind", "Command");
	report_text_heading(screen, "%s", last);
}

static char *spell_code(const struct wait_row *row)
{
	char *text = xstrdup(row->code[0] ?: "");

	for (size_t i = 1; i < ARRAY_SIZE(row->code) && row->code[i]; i++) {
		AUTO(free) char *before = text;

		text = xasprintf("%s < %s", before, row->code[i]);
	}
	return text;
}

static void put_row(const struct table *table, const struct wait_row *row)
{
	struct screen *screen = table->screen;
	AUTO(free) char *code = spell_code(row);

	report_text_percent(screen, row->amount, row->all->amount);
	screen__printf(screen, " %9s", format_amount(row->amount, &row->all->counter).text);
	if (table->has_samples)
		screen__printf(screen, " %9" PRIu64, row->amount.samples);
	/* Running has neither a count nor a length, nor have the waits of older recordings. */
	if (table->has_waits && row->longest_ns)
		screen__printf(screen, " %8" PRIu64 " %9s", row->amount.count,
			       format_blocked(row->longest_ns).text);
	else if (table->has_waits)
		screen__printf(screen, " %8s %9s", "-", "-");
	put_labels(table, row->kind, row->comm);
	if (table->wraps_code) {
		screen__paragraph(screen, "%s", code);
	} else {
		screen__put_head(screen, code);
		screen__newline(screen);
	}
}

/* A server's idle threads outweigh the waits that slow it. They may also be stuck, so they stay. */
static void put_rows(const struct table *table)
{
	bool has_others = false;

	for (const struct wait_row *row = table->first; row < table->end; row++) {
		if (row->is_idle)
			continue;
		put_row(table, row);
		has_others = true;
	}
	for (const struct wait_row *row = table->first; row < table->end; row++) {
		if (!row->is_idle)
			continue;
		if (has_others)
			report_text_heading(table->screen,
					    "Idle or stuck for the whole recording:");
		put_row(table, row);
		has_others = false;
	}
}

void report_text_waits(struct screen *screen, const struct overview *overview,
		       const struct counter_total *all)
{
	const struct wait_rows *rows = overview->wait_rows;
	struct table table = { screen, rows->items,
			       .has_waits = all->counter.weighing == WEIGH_SPANS,
			       .has_samples = overview->shows_samples };
	size_t left = rows->count;

	for (; left && table.first->all->counter.name != all->counter.name; left--)
		table.first++;
	if (!left) {
		screen__paragraph(screen, "No row reaches --percent-limit.");
		return;
	}
	for (table.end = table.first; left && table.end->all == table.first->all; left--)
		table.end++;
	put_heading(&table, "Code < its callers");
	put_rows(&table);
	if (all->counter.role == COUNTER_BLOCKED &&
	    source_info__counters(overview->info, COUNTER_WAKER))
		screen__paragraph(
			screen,
			"Who ended a function's waits: truestack report --event %s --function NAME",
			all->counter.name);
}

void report_text_wakers(struct screen *screen, const struct wait_rows *rows)
{
	if (!rows->count)
		return;
	struct table table = { screen, rows->items, rows->items + rows->count, .has_waits = true,
			       .wraps_code = true };

	screen__newline(screen);
	put_heading(&table, "Woken by < its callers");
	vec_for_each(row, rows)
		put_row(&table, row);
}
