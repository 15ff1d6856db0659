/* The rows of VIEW_CODE: one function's source and instructions. */
#pragma once

#include "annotation/rows.h"
#include "tui/lister.h"
#include "tui/table.h"

/* Set `lister`, and zero the rest. */
struct code_view {
	struct lister *lister;
	uint64_t wanted, shown; /* hashes of queries */
	struct annotation *annotation;
	struct listing_rows rows;
	struct strings notes; /* broken into lines */
};

void code_view__release(struct code_view *view);
/* Takes over what table__annotate gave for this query. */
void code_view__ask(struct code_view *view, struct annotation *counted, const struct query *query);
/* True if an answer has come: the table's items are then invalid until code_view__fill. */
bool code_view__poll(struct code_view *view);
/* The latest answer to the present query, or NULL. */
const struct annotation *code_view__annotation(const struct code_view *view);
/* Replaces the table's items. An item's `total` is the time in its calls. */
void code_view__fill(struct code_view *view, struct table *table, const char *search);

/* The item that is next after `from` in order of weight, or before it; SIZE_MAX starts. */
size_t next_hot_item(const struct table *table, size_t from, bool backwards);
