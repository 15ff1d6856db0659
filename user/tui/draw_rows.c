#include "tui/draw_rows.h"

#include <inttypes.h>

#include "base/text.h"

#define SHARE_WIDTH 7
#define AMOUNT_WIDTH 8
#define ID_WIDTH 7
#define HOT_PART 20 /* a row of code with this part of its function is red */
#define STATE_WIDTH 6
#define NAME_WIDTH (COMM_SIZE - 1)

const struct counter *shown_counter(const struct browser *browser)
{
	return &browser->snapshot->samples.profile->totals[browser->counter].counter;
}

struct span shown_span(const struct browser *browser)
{
	return browser->recent_only ? browser->snapshot->recent : browser->snapshot->all;
}

static bool has_cpu_column(const struct browser *browser)
{
	return shown_counter(browser)->weighing == WEIGH_TICKS && shown_span(browser).duration_ns;
}

static int object_width(const struct pen *pen)
{
	return min_u64(pen->end * 17 / 80, 32);
}

static void draw_headings(struct pen *pen, struct browser *browser)
{
	enum view view = browser__level(browser)->view;
	bool by_total = browser->by_total || view == VIEW_CALLS;
	const char *amount = shown_counter(browser)->heading;

	pen__next_line(pen, STYLE_BOLD);
	if (view == VIEW_CODE) {
		pen__format(pen, "%*s %*s  Source and instructions", SHARE_WIDTH, "Self",
			    SHARE_WIDTH, "Calls");
		return;
	}
	if (view >= VIEW_OBJECTS)
		pen__format(pen, "%*s %*s %*s  ", SHARE_WIDTH, by_total ? "Self" : "*Self",
			    SHARE_WIDTH, by_total ? "*Total" : "Total", AMOUNT_WIDTH, amount);
	else if (has_cpu_column(browser))
		pen__format(pen, "%*s %*s %*s  ", SHARE_WIDTH, "*Share", SHARE_WIDTH, "CPU",
			    AMOUNT_WIDTH, amount);
	else
		pen__format(pen, "%*s %*s  ", SHARE_WIDTH, "*Share", AMOUNT_WIDTH, amount);
	if (view == VIEW_CGROUPS || view == VIEW_OBJECTS) {
		pen__text(pen, view == VIEW_CGROUPS ? "Cgroup" : "Object");
	} else if (view == VIEW_PROCESSES) {
		pen__format(pen, "%*s  %-*s  %-*s  Command", ID_WIDTH, "PID", STATE_WIDTH, "State",
			    NAME_WIDTH, "Process");
	} else if (view == VIEW_THREADS) {
		pen__format(pen, "%*s  %-*s  %-*s  Process", ID_WIDTH, "TID", STATE_WIDTH, "State",
			    NAME_WIDTH, "Thread");
	} else {
		pen__cell(pen, object_width(pen), "Object");
		pen__text(pen, "Function");
	}
}

static void draw_share(struct pen *pen, uint64_t part, uint64_t whole)
{
	pen__format(pen, "%*.2f%% ", SHARE_WIDTH - 1, 100 * (double)part / (double)(whole ?: 1));
}

static void draw_numbers(struct pen *pen, struct browser *browser, const struct item *item)
{
	enum view view = browser__level(browser)->view;
	struct amount amount = browser->by_total || view == VIEW_CALLS ? item->total : item->self;

	draw_share(pen, item->self.period, browser->table.whole);
	if (view >= VIEW_OBJECTS)
		draw_share(pen, item->total.period, browser->table.whole);
	else if (has_cpu_column(browser))
		pen__format(pen, "%*.1f%% ", SHARE_WIDTH - 1,
			    100 * (double)item->self.period /
				    (double)shown_span(browser).duration_ns);
	if (shown_counter(browser)->weighing == WEIGH_SPANS)
		pen__format(pen, "%*s  ", AMOUNT_WIDTH, duration_text(amount.period).text);
	else if (shown_counter(browser)->weighing == WEIGH_BYTES)
		pen__format(pen, "%*s  ", AMOUNT_WIDTH, format_size(amount.period).text);
	else
		pen__format(pen, "%*" PRIu64 "  ", AMOUNT_WIDTH,
			    shown_counter(browser)->json_key ? amount.period : amount.samples);
}

static const char *shifted(const struct browser *browser, const char *text)
{
	uint32_t ignored;

	for (size_t i = 0; *text && i < browser->shift; i++)
		text += utf8_decode(text, &ignored) ?: 1;
	return text;
}

static void draw_task(struct pen *pen, struct browser *browser, const struct item *item)
{
	static const char *const states[] = {
		[TASK_ALIVE] = "", [TASK_EXITED] = "exited", [TASK_REPLACED] = "exec'd"
	};

	pen__format(pen, "%*d  ", ID_WIDTH, item->tid);
	pen__cell(pen, STATE_WIDTH, states[item->state]);
	pen__cell(pen, NAME_WIDTH, item->name);
	pen__text(pen, shifted(browser, item->detail));
	if (browser__level(browser)->view == VIEW_THREADS)
		pen__format(pen, " %d", item->pid);
}

static void draw_line(struct pen *pen, struct browser *browser, const struct item *item)
{
	const char *slash = strrchr(item->name, '/'), *srcline = slash ? slash + 1 : item->name;

	pen__cell(pen, max_u64(object_width(pen), min_u64(strlen(srcline), pen->end)), srcline);
	pen__text(pen, shifted(browser, *item->detail ? item->detail : item->name));
}

static void draw_code(struct pen *pen, struct browser *browser, const struct item *item)
{
	const struct annotation *annotation = code_view__annotation(&browser->code);

	if (item->self.samples)
		draw_share(pen, item->self.period, annotation->share.self.period);
	pen__pad(pen, SHARE_WIDTH + 1);
	if (item->total.samples)
		draw_share(pen, item->total.period, annotation__total(annotation).period);
	pen__pad(pen, 2 * (SHARE_WIDTH + 1) + 1);
	pen__text(pen, shifted(browser, item->name));
	pen__pad(pen, pen->end);
}

static int colour_of(struct browser *browser, const struct item *item)
{
	if (browser__level(browser)->view != VIEW_CODE)
		return item->in_kernel ? STYLE_CYAN : STYLE_PLAIN;
	if (!item->row)
		return STYLE_YELLOW;
	if (item->row->kind == ROW_PLACE)
		return STYLE_CYAN;
	uint64_t whole = annotation__total(code_view__annotation(&browser->code)).period;

	return item->self.period + item->total.period > whole / HOT_PART ? STYLE_RED : STYLE_PLAIN;
}

static void draw_item(struct pen *pen, struct browser *browser, const struct item *item)
{
	enum view view = browser__level(browser)->view;

	if (view == VIEW_CODE) {
		draw_code(pen, browser, item);
		return;
	}
	draw_numbers(pen, browser, item);
	if (view <= VIEW_THREADS) {
		draw_task(pen, browser, item);
	} else if (item->section == SECTION_LINES) {
		draw_line(pen, browser, item);
	} else {
		if (view >= VIEW_FUNCTIONS)
			pen__cell(pen, object_width(pen), item->detail);
		pen__text(pen, shifted(browser, item->name));
	}
	pen__pad(pen, pen->end);
}

static bool starts_section(const struct table *table, size_t index)
{
	return index && table->items[index].section != table->items[index - 1].section;
}

/* Lines are rows and the titles of sections. */
static void scroll(struct browser *browser, size_t height)
{
	struct drill_level *level = browser__level(browser);
	size_t lines = 0, cursor_line = 0;

	for (size_t i = 0; i < browser->table.count; i++, lines++) {
		lines += starts_section(&browser->table, i);
		if (i == level->cursor)
			cursor_line = lines;
	}
	level->first_line = min_u64(level->first_line, lines - min_u64(lines, height));
	level->first_line = min_u64(level->first_line, cursor_line);
	if (cursor_line >= level->first_line + height)
		level->first_line = cursor_line + 1 - height;
}

static const char *why_empty(struct browser *browser)
{
	if (browser__level(browser)->view == VIEW_CODE && browser->code.wanted &&
	    !code_view__annotation(&browser->code))
		return "Reading the code...";
	if (browser__level(browser)->search[0])
		return "Nothing matches the search. Esc clears it.";
	if (browser->table.all.samples ||
	    (browser->recent_only && browser->snapshot->counts.samples))
		return browser->recent_only ? "No recent samples here. w shows the earlier ones."
					    : "No samples here.";
	return browser->snapshot->outcome || browser->snapshot->has_ended ? "No samples."
									  : "No samples yet.";
}

void draw_rows(struct pen *pen, struct browser *browser, int height)
{
	static const char *const titles[] = { [SECTION_CALLERS] = "Called by",
					      [SECTION_CALLEES] = "Calls",
					      [SECTION_LINES] = "Source lines" };
	const struct table *table = &browser->table;
	const struct drill_level *level = browser__level(browser);
	int last_row = pen->row + height;

	if (height < 2)
		return;
	draw_headings(pen, browser);
	browser->page_rows = height - 1;
	if (!table->count) {
		pen__next_line(pen, STYLE_PLAIN);
		pen__text(pen, why_empty(browser));
		return;
	}
	scroll(browser, browser->page_rows);
	for (size_t i = 0, line = 0; i < table->count && pen->row < last_row; i++) {
		const struct item *item = &table->items[i];

		if (starts_section(table, i) && line++ >= level->first_line) {
			pen__next_line(pen, STYLE_BOLD);
			pen__text(pen, titles[item->section]);
		}
		if (line++ < level->first_line || pen->row == last_row)
			continue;
		pen__next_line(pen, i == level->cursor ? STYLE_REVERSE : colour_of(browser, item));
		draw_item(pen, browser, item);
	}
}
