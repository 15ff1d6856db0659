/* The rows of one screen, computed from a snapshot. */
#pragma once

#include "annotation/rows.h"
#include "tui/history.h"

enum view {
	VIEW_PROCESSES,
	VIEW_THREADS,
	VIEW_CGROUPS,
	VIEW_OBJECTS,
	VIEW_FUNCTIONS,
	VIEW_CALLS, /* the callers, callees and source lines of the function in the scope */
	VIEW_CODE, /* its source and instructions, which code_view.h lists */
};

#define TAB_COUNT VIEW_CALLS
#define SEARCH_SIZE 64

/* Of a tab: `Processes` and so on. */
const char *view__name(enum view view);

struct query {
	enum view view;
	/*
	 * For each view, the key of one of its rows, or 0. Only samples of that process, thread and
	 * cgroup, with that object and function somewhere in their stack, are listed.
	 */
	uint64_t scope[TAB_COUNT];
	uint32_t counter;
	bool recent_only, by_total;
	char search[SEARCH_SIZE]; /* a part of a row's text, in any case */
};

/* The parts of VIEW_CALLS. Other views have only the first. */
enum section {
	SECTION_MAIN,
	SECTION_CALLERS,
	SECTION_CALLEES,
	SECTION_LINES,
};

/* Rows weigh as much as their periods. Texts are the snapshot's, and not safe. */
struct item {
	enum section section;
	uint64_t key; /* the same in every snapshot */
	const char *name;
	const char *detail; /* a function's object, a process's command, a thread's process */
	int32_t pid, tid;
	enum task_state state;
	bool in_kernel;
	struct amount self, total;
	const struct listing_row *row; /* in VIEW_CODE; may be NULL */
};

struct table {
	struct item *items; /* by section, then the heaviest first */
	size_t count, capacity;
	struct amount all; /* the counter's, in the time span */
	uint64_t whole; /* the periods of the process, thread and cgroup in the scope: 100% */
};

/* Replaces the contents. Free them with vec_free. */
void table__build(struct table *table, const struct snapshot *snapshot, const struct query *query);
/* For VIEW_CODE: sets the table's sums, and counts the function in the scope. NULL if it is gone.
 */
struct annotation *table__annotate(struct table *table, const struct snapshot *snapshot,
				   const struct query *query);
/* The key of the function of this name, preferably in this object; or 0. */
uint64_t table__function_key(const struct snapshot *snapshot, const char *name, const char *object);
