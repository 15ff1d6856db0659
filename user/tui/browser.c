#include "tui/browser.h"

#include <limits.h>

#include "tui/terminal.h"

#define SHIFT_STEP 16
#define MAX_SHIFT 4096

static void find_cursor(struct browser *browser)
{
	const struct table *table = &browser->table;
	struct place *place = browser__place(browser);

	for (size_t i = 0; i < table->count; i++)
		if (table->items[i].key == place->key && table->items[i].section == place->section)
			place->cursor = i;
	place->cursor = place->key && table->count ? min_u64(place->cursor, table->count - 1) : 0;
}

static void rebuild(struct browser *browser)
{
	const struct place *place = browser__place(browser);
	struct query query = {
		.view = place->view,
		.counter = browser->counter,
		.recent_only = browser->recent_only,
		.by_total = browser->by_total,
	};

	memcpy(query.scope, place->scope, sizeof(query.scope));
	memcpy(query.search, place->search, sizeof(query.search));
	table__build(&browser->table, browser->snapshot, &query);
	strings__clear(&browser->quotes);
	quote_lines(&browser->table, &browser->sources, browser->snapshot->info, &browser->quotes);
	find_cursor(browser);
}

void browser__show(struct browser *browser, struct snapshot *snapshot)
{
	browser__release(browser);
	browser->snapshot = snapshot;
	rebuild(browser);
}

void browser__release(struct browser *browser)
{
	vec_free(&browser->table);
	strings__clear(&browser->quotes);
	snapshot__free(MOVE(browser->snapshot));
}

static void move_cursor(struct browser *browser, int64_t rows)
{
	struct place *place = browser__place(browser);
	int64_t to = (int64_t)place->cursor + rows;

	if (!browser->table.count)
		return;
	place->cursor = to < 0 ? 0 : min_u64(to, browser->table.count - 1);
	place->key = place->cursor ? browser->table.items[place->cursor].key : 0;
	place->section = browser->table.items[place->cursor].section;
}

static bool press_movement(struct browser *browser, uint32_t key)
{
	const int64_t page = max_u64(browser->page_rows, 1);
	const struct {
		uint32_t key, letter;
		int64_t rows;
	} moves[] = {
		{ PRESS_UP, 'k', -1 },		{ PRESS_DOWN, 'j', 1 },
		{ PRESS_PAGE_UP, 'b', -page },	{ PRESS_PAGE_DOWN, 'f', page },
		{ PRESS_HOME, 'g', INT32_MIN }, { PRESS_END, 'G', INT32_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++) {
		if (key == moves[i].key || (key == moves[i].letter && !browser->typing)) {
			move_cursor(browser, moves[i].rows);
			return true;
		}
	}
	return false;
}

static void set_view(struct browser *browser, enum view view)
{
	struct place *place = browser__place(browser);

	place->view = view;
	place->search[0] = '\0';
	place->key = place->first_line = browser->shift = 0;
}

/* A new place with the same scope. The oldest but the first gives way if there is no room. */
static struct place *push_place(struct browser *browser, enum view view)
{
	struct place *places = browser->places;

	if (browser->depth + 1 == MAX_PLACES)
		memmove(&places[1], &places[2], --browser->depth * sizeof(*places));
	places[browser->depth + 1] = places[browser->depth];
	browser->depth++;
	set_view(browser, view);
	return browser__place(browser);
}

static void open_row(struct browser *browser)
{
	static const enum view next[TAB_COUNT] = {
		[VIEW_PROCESSES] = VIEW_FUNCTIONS, [VIEW_THREADS] = VIEW_FUNCTIONS,
		[VIEW_CGROUPS] = VIEW_PROCESSES,   [VIEW_OBJECTS] = VIEW_FUNCTIONS,
		[VIEW_FUNCTIONS] = VIEW_CALLS,
	};
	struct place *place = browser__place(browser);
	enum view view = place->view == VIEW_CALLS ? VIEW_FUNCTIONS : place->view;

	if (!browser->table.count)
		return;
	const struct item *item = &browser->table.items[place->cursor];

	if (item->section == SECTION_LINES ||
	    (place->view == VIEW_CALLS && item->key == place->scope[view]))
		return;
	place = push_place(browser, next[view]);
	place->scope[view] = item->key;
	/* Callers and callees lead out of the object. */
	if (view == VIEW_FUNCTIONS)
		place->scope[VIEW_OBJECTS] = 0;
	if (view <= VIEW_THREADS)
		snprintf(place->labels[view], LABEL_SIZE, "%s %d", item->name, item->tid);
	else
		snprintf(place->labels[view], LABEL_SIZE, "%s", item->name);
}

static void switch_tab(struct browser *browser, enum view view)
{
	if (browser__place(browser)->view == VIEW_CALLS)
		push_place(browser, view);
	else
		set_view(browser, view);
}

static void go_back(struct browser *browser)
{
	struct place *place = browser__place(browser);

	if (place->search[0])
		place->search[0] = '\0';
	else if (browser->depth)
		browser->depth--;
	browser->shift = 0;
}

static void type(struct browser *browser, uint32_t key)
{
	struct place *place = browser__place(browser);
	size_t length = strlen(place->search);

	if (key == PRESS_ENTER || key == PRESS_ESCAPE) {
		browser->typing = false;
		place->search[key == PRESS_ENTER ? length : 0] = '\0';
		return;
	}
	if (key == PRESS_BACKSPACE) {
		while (length && (place->search[--length] & 0xc0) == 0x80)
			;
	} else if (key >= ' ' && key < PRESS_NOTHING && length + MB_LEN_MAX < SEARCH_SIZE) {
		size_t added = wcrtomb(place->search + length, key, &(mbstate_t){ 0 });

		length += added == (size_t)-1 ? 0 : added;
	}
	place->search[length] = '\0';
	place->key = 0;
}

/* These change which rows there are, or their order. */
static bool press_query(struct browser *browser, uint32_t key)
{
	enum view tab = min_u64(browser__place(browser)->view, VIEW_FUNCTIONS);

	if (browser->typing)
		type(browser, key);
	else if (key >= '1' && key < '1' + TAB_COUNT)
		switch_tab(browser, key - '1');
	else if (key == '\t' || key == PRESS_BACK_TAB)
		switch_tab(browser, (tab + (key == '\t' ? 1 : TAB_COUNT - 1)) % TAB_COUNT);
	else if (key == PRESS_ENTER || key == PRESS_RIGHT || key == 'l')
		open_row(browser);
	else if (key == PRESS_LEFT || key == PRESS_ESCAPE || key == PRESS_BACKSPACE || key == 'h')
		go_back(browser);
	else if (key == 's')
		browser->by_total = !browser->by_total;
	else if (key == 'w' && !browser->snapshot->outcome)
		browser->recent_only = !browser->recent_only;
	else if (key == 'e')
		browser->counter =
			(browser->counter + 1) % max_u64(browser->snapshot->info->counter_count, 1);
	else
		return false;
	return true;
}

static void press_display(struct browser *browser, uint32_t key)
{
	bool is_live = !browser->snapshot->outcome;

	if (key == '/')
		browser->typing = true;
	else if (key == '?')
		browser->page = PAGE_HELP;
	else if (key == 'o' && is_live)
		browser->page = PAGE_OUTPUT;
	else if ((key == ' ' || key == 'p') && is_live && !browser->snapshot->has_ended)
		browser->paused = !browser->paused;
	else if (key == '>')
		browser->shift = min_u64(browser->shift + SHIFT_STEP, MAX_SHIFT);
	else if (key == '<')
		browser->shift -= min_u64(browser->shift, SHIFT_STEP);
}

bool browser__press(struct browser *browser, uint32_t key)
{
	if (key == PRESS_HANGUP || (key == 'q' && !browser->typing && !browser->page))
		return false;
	if (key == PRESS_NOTHING)
		return true;
	if (browser->page)
		browser->page = PAGE_TABLE;
	else if (press_movement(browser, key))
		return true;
	else if (press_query(browser, key))
		rebuild(browser);
	else
		press_display(browser, key);
	return true;
}
