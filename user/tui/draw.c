#include "tui/draw.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "tui/draw_rows.h"

/* In a shorter window, the header gives way to the rows, all but its losses. */
#define FULL_HEADER_MIN_ROWS 10

static const char *const help[] = {
	"1-5, Tab     Processes, threads, cgroups, objects, functions",
	"Up, Down     Move; also j k, PgUp PgDn, b f, Home End, g G",
	"Enter        Open the row: what a task ran; a function's callers and callees",
	"a            A function's source and instructions; Enter follows a jump or call",
	"n N          There: the next hottest row, and the one before",
	"Left, Esc    Clear the search, or go back",
	"/            Search the rows",
	"s            Sort by self or by total",
	"< >          Scroll long names",
	"e            The next event, if there are several",
	"p, Space     Pause the screen; sampling goes on",
	"w            Recent samples, or all",
	"o            The command's output, and warnings",
	"q            Quit",
	"Self is the share of samples taken in a function; Total adds what it called.",
	"Under `Called by` and `Calls`, both count only the calls between the two.",
	"CPU is the time used, where 100% is one CPU.",
};

static void draw_title(struct pen *pen, const struct browser *browser)
{
	const struct snapshot *snapshot = browser->snapshot;
	const char *state = browser->paused ? "PAUSED" : snapshot->has_ended ? "ENDED" : NULL;
	int end = pen->end, start = end - (state ? (int)strlen(state) + 2 : 0);

	pen__next_line(pen, STYLE_BOLD);
	pen->end = start - !!state;
	pen__text(pen, "truestack top: ");
	pen__text(pen, snapshot->info->target ?: "");
	pen->end = end;
	pen__pad(pen, start);
	pen->style = STYLE_YELLOW | STYLE_REVERSE;
	if (state)
		pen__format(pen, " %s ", state);
}

static void draw_summary(struct pen *pen, const struct browser *browser)
{
	const struct snapshot *snapshot = browser->snapshot;
	const struct source_info *info = snapshot->info;
	const struct amount *all = &browser->table.all;
	struct span span = shown_span(browser);
	bool is_part = browser->recent_only || snapshot->has_forgotten;

	pen__next_line(pen, STYLE_PLAIN);
	if (span.duration_ns)
		pen__format(pen, "%s %s: ", is_part ? "Last" : "All",
			    duration_text(span.duration_ns).text);
	pen__format(pen, "%" PRIu64 " samples of %s", all->samples,
		    info->counters[browser->counter] ?: "an unknown event");
	if (browser__counter_count(browser) > 1)
		pen__format(pen, " (%u/%u)", browser->counter + 1, browser__counter_count(browser));
	const struct counter *counter = shown_counter(browser);

	if (counter->weighing == WEIGH_SPANS)
		pen__format(pen, ", %s %s", duration_text(all->period).text, counter->words);
	else if (counter->weighing == WEIGH_BYTES)
		pen__format(pen, ", %s %s", format_size(all->period).text, counter->words);
	else if (counter->json_key)
		pen__format(pen, ", %" PRIu64 " %s", all->period, counter->words);
	if (counter->json_key)
		return;
	if (info->frequency_hz)
		pen__format(pen, " at %u Hz", info->frequency_hz);
	if (shown_counter(browser)->weighing == WEIGH_TICKS && span.duration_ns)
		pen__format(pen, ", %.2f CPUs busy",
			    (double)all->period / (double)span.duration_ns);
	if (span.idle_samples)
		pen__format(pen, ", %" PRIu64 " idle", span.idle_samples);
}

/* At most six characters, so that the line of losses fits 80 columns. */
static void draw_loss(struct pen *pen, uint64_t count, const char *what)
{
	const char *unit = "kMGTPE";

	pen->style = count ? STYLE_RED | STYLE_BOLD : STYLE_PLAIN;
	if (count < 100000) {
		pen__format(pen, "%" PRIu64 " %s", count, what);
	} else {
		for (count /= 1000; count >= 10000; count /= 1000)
			unit++;
		pen__format(pen, "%" PRIu64 "%c %s", count, *unit, what);
	}
	pen->style = STYLE_PLAIN;
}

/* Rounded up, so that 0% means none. */
static double flawed_percent(uint64_t flawed, uint64_t good)
{
	return flawed ? ceil(1000 * (double)flawed / (double)(flawed + good)) / 10 : 0;
}

static void draw_losses(struct pen *pen, const struct snapshot *snapshot)
{
	const struct stats_counts *counts = &snapshot->counts;

	pen__next_line(pen, STYLE_PLAIN);
	pen__text(pen, "Lost: ");
	draw_loss(pen, stats_counts__lost_samples(counts), "samples");
	pen__text(pen, ", ");
	draw_loss(pen, stats_counts__lost_events(counts), "events");
	pen__text(pen, ", ");
	draw_loss(pen, counts->losses[LOSS_TICKS_MISSED], "ticks");
	pen__format(
		pen, "; %.1f%% stacks cut, %.1f%% unnamed",
		flawed_percent(stats_counts__truncated(counts), counts->stack_ends[STACK_WHOLE]),
		flawed_percent(stats_counts__unnamed(counts), counts->frames[MISS_NONE]));
}

static void draw_damage(struct pen *pen, const struct read_outcome *outcome)
{
	if (!outcome ||
	    (outcome->finished && !outcome->damaged_chunks && !outcome->unknown_records))
		return;
	pen__next_line(pen, STYLE_RED | STYLE_BOLD);
	pen__format(pen, "The recording %s %" PRIu64 " damaged chunks, %" PRIu64 " unknown records",
		    outcome->finished ? "has" : "is unfinished;", outcome->damaged_chunks,
		    outcome->unknown_records);
}

static void draw_tabs(struct pen *pen, const struct drill_level *level)
{
	pen__next_line(pen, STYLE_PLAIN);
	for (enum view view = 0; view < TAB_COUNT; view++) {
		bool is_chosen = view == level->view;

		pen->style = is_chosen ? STYLE_REVERSE : STYLE_PLAIN;
		pen__format(pen, is_chosen ? "[%d %s]" : " %d %s ", view + 1, view__name(view));
	}
	pen->style = STYLE_REVERSE;
	if (level->view == VIEW_CALLS)
		pen__text(pen, "[Callers, callees]");
	else if (level->view == VIEW_CODE)
		pen__text(pen, "[Code]");
}

static void draw_scope(struct pen *pen, struct browser *browser)
{
	static const enum view order[] = { VIEW_CGROUPS, VIEW_PROCESSES, VIEW_THREADS, VIEW_OBJECTS,
					   VIEW_FUNCTIONS };
	const struct drill_level *level = browser__level(browser);
	const struct table *table = &browser->table;
	const char *separator = "In: ";

	if (!browser->depth)
		return;
	pen__next_line(pen, STYLE_YELLOW);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		if (level->scope[order[i]]) {
			pen__format(pen, "%s%s", separator, level->labels[order[i]]);
			separator = " > ";
		}
		if (order[i] == VIEW_THREADS && table->whole < table->all.period)
			pen__format(pen, " (%.1f%% of all)",
				    100 * (double)table->whole / (double)table->all.period);
	}
}

static void draw_footer(struct pen *pen, struct browser *browser, struct backlog *backlog)
{
	const struct drill_level *level = browser__level(browser);

	pen__next_line(pen, STYLE_REVERSE);
	if (browser->page) {
		pen__text(pen, "Any key goes back");
	} else if (browser->typing) {
		pen__format(pen, "Search: %s_", level->search);
	} else {
		if (level->search[0])
			pen__format(pen, "/%s  ", level->search);
		if (level->view == VIEW_CODE)
			pen__text(pen, "q quit  ? help  Enter follow  Esc back  n next hot");
		else if (level->view >= VIEW_FUNCTIONS)
			pen__text(pen, "q quit  ? help  Enter open  a code  / search  s sort");
		else
			pen__text(pen, "q quit  ? help  Enter open  Esc back  / search  s sort");
		if (!browser->snapshot->outcome)
			pen__text(pen,
				  browser->snapshot->has_ended ? "  w span" : "  p pause  w span");
		if (backlog && !backlog__is_empty(backlog))
			pen__text(pen, "  o log");
	}
	pen__pad(pen, pen->end);
}

static void draw_help(struct pen *pen, int height)
{
	for (int i = 0; i < height && i < (int)ARRAY_SIZE(help); i++) {
		pen__next_line(pen, STYLE_PLAIN);
		pen__text(pen, help[i]);
	}
}

static void draw_output(struct pen *pen, struct backlog *backlog, int height)
{
	AUTO(free) char *text = backlog ? backlog__text(backlog) : xstrdup("");
	char *rest = text + strlen(text);

	if (rest == text) {
		pen__next_line(pen, STYLE_PLAIN);
		pen__text(pen, "No output.");
		return;
	}
	if (rest[-1] == '\n')
		*--rest = '\0';
	for (int lines = 0; rest > text && (rest[-1] != '\n' || ++lines < height);)
		rest--;
	for (char *at = rest; *at; at++)
		*at = *at == '\t' || *at == '\r' ? ' ' : *at;
	while (rest && height-- > 0) {
		pen__next_line(pen, STYLE_PLAIN);
		pen__text(pen, strsep(&rest, "\n"));
	}
}

void draw_screen(struct terminal *terminal, struct browser *browser, struct backlog *backlog)
{
	struct pen pen = { .terminal = terminal, .row = -1 };
	int rows;

	if (!terminal__begin(terminal, &rows, &pen.end))
		return;
	bool is_tall = rows >= FULL_HEADER_MIN_ROWS;

	if (is_tall) {
		draw_title(&pen, browser);
		draw_summary(&pen, browser);
	}
	draw_losses(&pen, browser->snapshot);
	draw_damage(&pen, browser->snapshot->outcome);
	if (is_tall)
		draw_tabs(&pen, browser__level(browser));
	if (is_tall && !browser->page)
		draw_scope(&pen, browser);
	int height = rows - pen.row - 2;

	if (browser->page == PAGE_HELP)
		draw_help(&pen, height);
	else if (browser->page == PAGE_OUTPUT)
		draw_output(&pen, backlog, height);
	else
		draw_rows(&pen, browser, height);
	pen.row = rows - 2;
	if (height >= 0)
		draw_footer(&pen, browser, backlog);
	terminal__show(terminal);
}
