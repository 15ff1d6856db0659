#include <inttypes.h>

#include "output/report_text.h"

#define KIND_WIDTH 12

static void put_heading(struct screen *screen, const struct counter_total *all, bool with_samples,
			const char *last)
{
	report_text_heading(screen, "%7s %9s%s %8s %9s  %-*s%-*s%s", "Share", all->counter.heading,
			    with_samples ? "   Samples" : "", "Waits", "Longest", KIND_WIDTH,
			    "Kind", COMM_SIZE + 1, "Command", last);
}

/* Older recordings have neither a count nor a length. */
static void put_figures(struct screen *screen, const struct wait_row *row, bool with_samples)
{
	report_text_percent(screen, row->amount, row->all->amount);
	screen__printf(screen, " %9s ", format_blocked(row->amount.period).text);
	if (with_samples)
		screen__printf(screen, "%9" PRIu64 " ", row->amount.samples);
	if (row->longest_ns)
		screen__printf(screen, "%8" PRIu64 " %9s  ", row->amount.count,
			       format_blocked(row->longest_ns).text);
	else
		screen__printf(screen, "%8s %9s  ", "-", "-");
	screen__cell(screen, row->kind, KIND_WIDTH);
	screen__cell(screen, row->comm, COMM_SIZE + 1);
}

void report_text_waits(struct screen *screen, const struct overview *overview, const char *counter)
{
	bool has_heading = false;

	vec_for_each(row, overview->wait_rows) {
		if (row->all->counter.name != counter)
			continue;
		if (!has_heading)
			put_heading(screen, row->all, overview->shows_samples,
				    "Code < its callers");
		has_heading = true;
		put_figures(screen, row, overview->shows_samples);
		for (size_t i = 0; i < WAIT_CODE_DEPTH && row->code[i]; i++) {
			screen__put(screen, i ? " < " : "");
			screen__put_head(screen, row->code[i]);
		}
		screen__newline(screen);
	}
}

void report_text_wakers(struct screen *screen, const struct wait_rows *rows)
{
	if (!rows->count)
		return;
	screen__newline(screen);
	put_heading(screen, rows->items->all, false, "Woken by");
	vec_for_each(row, rows) {
		put_figures(screen, row, false);
		for (size_t i = 0; i < WAKER_CODE_DEPTH && row->code[i]; i++) {
			if (i) {
				screen__newline(screen);
				screen__printf(screen, "%40s< ", "");
			}
			screen__put(screen, row->code[i]);
		}
		screen__newline(screen);
	}
}
