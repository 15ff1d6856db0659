/* Where the user is in a profile, and what each key does to that. It draws nothing. */
#pragma once

#include "tui/code_view.h"
#include "tui/quotes.h"

#define MAX_LEVELS 64
#define LABEL_SIZE 96

/* One step of a drill-down. */
struct drill_level {
	enum view view;
	uint64_t scope[TAB_COUNT];
	char labels[TAB_COUNT][LABEL_SIZE]; /* of the scope */
	char search[SEARCH_SIZE];
	/* The cursor stays on this row as the order changes; with key 0, on the first. */
	uint64_t key;
	enum section section;
	size_t cursor, first_line;
	bool seeks_hottest; /* the cursor goes there once the code is listed */
};

enum page {
	PAGE_TABLE,
	PAGE_HELP,
	PAGE_OUTPUT,
};

struct browser {
	struct snapshot *snapshot;
	struct table table;
	struct source_search sources;
	struct strings quotes;
	struct code_view code; /* outlives the snapshots */
	struct drill_level levels[MAX_LEVELS];
	size_t depth; /* the index of the present level */
	enum page page;
	uint32_t counter;
	bool by_total, recent_only, paused, typing;
	size_t shift; /* characters left out at the start of each name */
	size_t page_rows; /* as last drawn */
};

/* Takes over the snapshot, in place of the one before. */
void browser__show(struct browser *browser, struct snapshot *snapshot);
void browser__release(struct browser *browser);
/* Takes code that has been listed meanwhile. True if more is to come. */
bool browser__poll(struct browser *browser);
/* False if the key quits. */
bool browser__press(struct browser *browser, uint32_t key);

static inline struct drill_level *browser__level(struct browser *browser)
{
	return &browser->levels[browser->depth];
}
/* How many counters `e` goes through: not wall time and wakers, which come last. */
uint32_t browser__counter_count(const struct browser *browser);
