#include "tui/browser.h"

#include <limits.h>

#include "tui/terminal.h"

#define SHIFT_STEP 16
#define MAX_SHIFT 4096

static void find_cursor(struct browser *browser)
{
	const struct table *table = &browser->table;
	struct drill_level *level = browser__level(browser);

	for (size_t i = 0; i < table->count; i++)
		if (table->items[i].key == level->key && table->items[i].section == level->section)
			level->cursor = i;
	level->cursor = level->key && table->count ? min_u64(level->cursor, table->count - 1) : 0;
}

static void put_cursor(struct browser *browser, size_t index)
{
	struct drill_level *level = browser__level(browser);

	if (!browser->table.count)
		return;
	level->cursor = min_u64(index, browser->table.count - 1);
	level->key = level->cursor ? browser->table.items[level->cursor].key : 0;
	level->section = browser->table.items[level->cursor].section;
}

/* What is around a row matters in code, so a row that is out of sight comes to the middle. */
static void jump_to(struct browser *browser, size_t index)
{
	struct drill_level *level = browser__level(browser);

	put_cursor(browser, index);
	if (index < level->first_line || index >= level->first_line + browser->page_rows)
		level->first_line = index - min_u64(index, browser->page_rows / 2);
}

static void fill_code(struct browser *browser)
{
	struct drill_level *level = browser__level(browser);

	code_view__fill(&browser->code, &browser->table, level->search);
	find_cursor(browser);
	if (level->seeks_hottest && browser->table.count) {
		jump_to(browser, next_hot_item(&browser->table, SIZE_MAX, false));
		level->seeks_hottest = false;
	}
}

bool browser__poll(struct browser *browser)
{
	if (browser__level(browser)->view != VIEW_CODE)
		return false;
	if (code_view__poll(&browser->code))
		fill_code(browser);
	return lister__is_busy(browser->code.lister);
}

static void rebuild(struct browser *browser)
{
	const struct drill_level *level = browser__level(browser);
	struct query query = {
		.view = level->view,
		.counter = browser->counter,
		.recent_only = browser->recent_only,
		.by_total = browser->by_total,
	};

	memcpy(query.scope, level->scope, sizeof(query.scope));
	memcpy(query.search, level->search, sizeof(query.search));
	if (query.view == VIEW_CODE) {
		code_view__ask(&browser->code,
			       table__annotate(&browser->table, browser->snapshot, &query), &query);
		fill_code(browser);
		return;
	}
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
	int64_t to = (int64_t)browser__level(browser)->cursor + rows;

	put_cursor(browser, to < 0 ? 0 : to);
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
	struct drill_level *level = browser__level(browser);

	level->view = view;
	level->seeks_hottest = view == VIEW_CODE;
	level->search[0] = '\0';
	level->key = level->first_line = browser->shift = 0;
}

/* A new level with the same scope. The oldest but the first gives way if there is no room. */
static struct drill_level *push_level(struct browser *browser, enum view view)
{
	struct drill_level *levels = browser->levels;

	if (browser->depth + 1 == MAX_LEVELS)
		memmove(&levels[1], &levels[2], --browser->depth * sizeof(*levels));
	levels[browser->depth + 1] = levels[browser->depth];
	browser->depth++;
	set_view(browser, view);
	return browser__level(browser);
}

static void open_code(struct browser *browser, uint64_t key, const char *name)
{
	struct drill_level *level = push_level(browser, VIEW_CODE);

	level->scope[VIEW_OBJECTS] = 0;
	level->scope[VIEW_FUNCTIONS] = key;
	snprintf(level->labels[VIEW_FUNCTIONS], LABEL_SIZE, "%s", name);
}

static void annotate_row(struct browser *browser)
{
	const struct drill_level *level = browser__level(browser);

	if (!browser->table.count || (level->view != VIEW_FUNCTIONS && level->view != VIEW_CALLS))
		return;
	const struct item *item = &browser->table.items[level->cursor];

	if (item->section == SECTION_LINES)
		item = browser->table.items;
	open_code(browser, item->key, item->name);
}

/* A jump leads to its target, and a call to its function if that has samples. */
static void follow_instruction(struct browser *browser, const struct item *item)
{
	const struct instruction *instruction = item->row ? item->row->instruction : NULL;

	if (instruction && instruction->target) {
		vec_for_each(other, &browser->table)
			if (other->row && other->row->instruction == instruction->target)
				jump_to(browser, other - browser->table.items);
	} else if (instruction && instruction->callee) {
		AUTO(free)
		char *name = xstrndup(instruction->callee, strcspn(instruction->callee, "@"));
		uint64_t key = table__function_key(browser->snapshot, name,
						   browser->code.annotation->object);

		if (key)
			open_code(browser, key, name);
	}
}

static void open_row(struct browser *browser)
{
	static const enum view next[TAB_COUNT] = {
		[VIEW_PROCESSES] = VIEW_FUNCTIONS, [VIEW_THREADS] = VIEW_FUNCTIONS,
		[VIEW_CGROUPS] = VIEW_PROCESSES,   [VIEW_OBJECTS] = VIEW_FUNCTIONS,
		[VIEW_FUNCTIONS] = VIEW_CALLS,
	};
	struct drill_level *level = browser__level(browser);
	enum view view = level->view == VIEW_CALLS ? VIEW_FUNCTIONS : level->view;

	if (!browser->table.count)
		return;
	const struct item *item = &browser->table.items[level->cursor];

	if (view == VIEW_CODE) {
		follow_instruction(browser, item);
		return;
	}
	if (item->section == SECTION_LINES ||
	    (level->view == VIEW_CALLS && item->key == level->scope[view])) {
		annotate_row(browser);
		return;
	}
	level = push_level(browser, next[view]);
	level->scope[view] = item->key;
	/* Callers and callees lead out of the object. */
	if (view == VIEW_FUNCTIONS)
		level->scope[VIEW_OBJECTS] = 0;
	if (view <= VIEW_THREADS)
		snprintf(level->labels[view], LABEL_SIZE, "%s %d", item->name, item->tid);
	else
		snprintf(level->labels[view], LABEL_SIZE, "%s", item->name);
}

static void switch_tab(struct browser *browser, enum view view)
{
	if (browser__level(browser)->view >= VIEW_CALLS)
		push_level(browser, view);
	else
		set_view(browser, view);
}

static void go_back(struct browser *browser)
{
	struct drill_level *level = browser__level(browser);

	if (level->search[0])
		level->search[0] = '\0';
	else if (browser->depth)
		browser->depth--;
	browser->shift = 0;
}

static void type(struct browser *browser, uint32_t key)
{
	struct drill_level *level = browser__level(browser);
	size_t length = strlen(level->search);

	if (key == PRESS_ENTER || key == PRESS_ESCAPE) {
		browser->typing = false;
		level->search[key == PRESS_ENTER ? length : 0] = '\0';
		return;
	}
	if (key == PRESS_BACKSPACE) {
		while (length && (level->search[--length] & 0xc0) == 0x80)
			;
	} else if (key >= ' ' && key < PRESS_NOTHING && length + MB_LEN_MAX < SEARCH_SIZE) {
		size_t added = wcrtomb(level->search + length, key, &(mbstate_t){ 0 });

		length += added == (size_t)-1 ? 0 : added;
	}
	level->search[length] = '\0';
	level->key = 0;
}

/* These change which rows there are, or their order. */
static bool press_query(struct browser *browser, uint32_t key)
{
	enum view tab = min_u64(browser__level(browser)->view, VIEW_FUNCTIONS);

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
	else if (key == 'a')
		annotate_row(browser);
	else if (key == 's')
		browser->by_total = !browser->by_total;
	else if (key == 'w' && !browser->snapshot->outcome)
		browser->recent_only = !browser->recent_only;
	else if (key == 'e')
		browser->counter =
			(browser->counter + 1) % max_u64(browser__counter_count(browser), 1);
	else
		return false;
	return true;
}

static void press_display(struct browser *browser, uint32_t key)
{
	const struct drill_level *level = browser__level(browser);
	bool is_live = !browser->snapshot->outcome;

	if (key == '/')
		browser->typing = true;
	else if (key == '?')
		browser->page = PAGE_HELP;
	else if (key == 'o' && is_live)
		browser->page = PAGE_OUTPUT;
	else if ((key == ' ' || key == 'p') && is_live && !browser->snapshot->has_ended)
		browser->paused = !browser->paused;
	else if ((key == 'n' || key == 'N') && level->view == VIEW_CODE)
		jump_to(browser, next_hot_item(&browser->table, level->cursor, key == 'N'));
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

uint32_t browser__counter_count(const struct browser *browser)
{
	const struct source_info *info = browser->snapshot->info;
	uint64_t extras = source_info__extra_counters(info);

	return extras ? (uint32_t)__builtin_ctzll(extras) : info->counter_count;
}
