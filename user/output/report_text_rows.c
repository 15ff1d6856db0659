#include <inttypes.h>

#include "output/report_text.h"

/* Off a terminal, a longer value pushes the rest of its own line to the right, and no other's. */
#define MAX_COLUMN_WIDTH 48
#define MIN_COLUMN_WIDTH 7
#define GAP 2

/* The rows of one counter. */
struct table {
	const struct rows *rows;
	const struct row *first, *end;
	const struct counter_total *all;
	bool has_samples; /* as a column of their own */
	int widths[KEY_COUNT];
};

static const char *heading(enum key key)
{
	static const char *const headings[KEY_COUNT] = {
		[KEY_COMM] = "Command",
		[KEY_PID] = "PID",
		[KEY_TID] = "TID",
		[KEY_DSO] = "Object",
		[KEY_SYM] = "Symbol",
		[KEY_CGROUP] = "Cgroup",
		[KEY_CPU] = "CPU",
		[KEY_SRCLINE] = "Source",
		[KEY_NAMESPACE] = "Namespace",
		[KEY_POD] = "Pod",
		[KEY_CONTAINER] = "Container",
	};

	return headings[key];
}

static int widest_value(const struct table *table, enum key key, uint64_t limit)
{
	uint64_t width = strlen(heading(key));

	for (const struct row *row = table->first; row < table->end && width < limit; row++) {
		if (key__is_number(key))
			width = max_u64(width,
					snprintf(NULL, 0, "%" PRId64, row__number(row, key)));
		else if (strnlen(row__text(row, key), width + 1) > width)
			width = max_u64(width, text_cells(row__text(row, key)));
	}
	return min_u64(width, limit);
}

/* The column that can best spare a cell, or -1. A function's name is worth twice the room. */
static int roomiest_column(const struct table *table)
{
	int best = -1, most = 0;

	for (size_t i = 0; i < table->rows->keys.count; i++) {
		enum key key = table->rows->keys.items[i];
		int room = table->widths[i] * (key == KEY_SYM ? 1 : 2);

		if (!key__is_number(key) && table->widths[i] > MIN_COLUMN_WIDTH && room > most) {
			best = i;
			most = room;
		}
	}
	return best;
}

/* The columns start where the screen's line now ends. */
static void choose_widths(struct table *table, const struct screen *screen)
{
	const struct keys *keys = &table->rows->keys;
	int needed = screen->column, column;

	for (size_t i = 0; i < keys->count; i++) {
		table->widths[i] =
			widest_value(table, keys->items[i], screen->width ?: MAX_COLUMN_WIDTH);
		needed += GAP + table->widths[i];
	}
	for (; screen->width && needed > screen->width && (column = roomiest_column(table)) >= 0;
	     needed--)
		table->widths[column]--;
}

/* The headings if `row` is NULL. */
static void put_keys(struct screen *screen, const struct table *table, const struct row *row)
{
	const struct keys *keys = &table->rows->keys;

	for (size_t i = 0; i < keys->count; i++) {
		enum key key = keys->items[i];

		screen__cell(screen, "", GAP);
		if (key__is_number(key) && row)
			screen__printf(screen, "%*" PRId64, table->widths[i],
				       row__number(row, key));
		else if (key__is_number(key))
			screen__printf(screen, "%*s", table->widths[i], heading(key));
		else if (i + 1 < keys->count)
			screen__cell(screen, row ? row__text(row, key) : heading(key),
				     table->widths[i]);
		else
			screen__put(screen, row ? row__text(row, key) : heading(key));
	}
}

static void put_table(struct screen *screen, struct table *table)
{
	bool children = table->rows->children,
	     has_calls = table->all->counter.weighing == WEIGH_BYTES;

	screen__style(screen, STYLE_HEADING);
	screen__printf(screen, "%s%7s %9s", children ? "  Total " : "", "Self",
		       table->all->counter.heading);
	if (table->has_samples)
		screen__printf(screen, " %9s", "Samples");
	if (has_calls)
		screen__printf(screen, " %9s", "Calls");
	choose_widths(table, screen);
	put_keys(screen, table, NULL);
	screen__style(screen, STYLE_PLAIN);
	screen__newline(screen);
	for (const struct row *row = table->first; row < table->end; row++) {
		if (children) {
			report_text_percent(screen, row->sum.total, table->all->amount);
			screen__put(screen, " ");
		}
		report_text_percent(screen, row->sum.self, table->all->amount);
		struct amount amount = children ? row->sum.total : row->sum.self;

		screen__printf(screen, " %9s", format_amount(amount, &table->all->counter).text);
		if (table->has_samples)
			screen__printf(screen, " %9" PRIu64, amount.samples);
		if (has_calls)
			screen__printf(screen, " %9" PRIu64, amount.count);
		put_keys(screen, table, row);
		screen__newline(screen);
	}
}

void report_text_rows(struct screen *screen, const struct overview *overview,
		      const struct rows *rows)
{
	report_text_header(screen, overview);
	report_text_lineless(screen, overview);
	if (!rows->count)
		report_text_why_empty(screen, overview);
	for (size_t first = 0, end = 0; first < rows->count; first = end) {
		uint32_t counter = rows->items[first].labels.counter;

		while (end < rows->count && rows->items[end].labels.counter == counter)
			end++;
		struct table table = { rows, rows->items + first, rows->items + end,
				       &rows->totals[counter],
				       report_text_adds_samples(overview, &rows->totals[counter]) };

		screen__newline(screen);
		report_text_event(screen, table.all, overview__has_several_events(overview, rows));
		if (overview->wait_rows && wait_table__explains(&table.all->counter))
			report_text_waits(screen, overview, table.all);
		else
			put_table(screen, &table);
	}
}
