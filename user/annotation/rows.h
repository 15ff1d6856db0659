/* An annotation as lines for people: source and instructions, interleaved. */
#pragma once

#include "annotation/annotation.h"

enum listing_row_kind {
	ROW_INSTRUCTION,
	ROW_PLACE, /* the source of the instructions that follow */
	ROW_LINE, /* a source line with its own share, where there are no instructions */
	ROW_GAP,
};

struct listing_row {
	enum listing_row_kind kind;
	char *text; /* not safe to show */
	struct share share;
	const struct instruction *instruction; /* or NULL */
};

/* Zeroed is empty. */
struct listing_rows {
	struct listing_row *items;
	size_t count, capacity;
};

/* With a `min_percent`, only what has that share of the function, and its neighbours, is listed. */
void listing_rows__build(struct listing_rows *rows, const struct annotation *annotation,
			 double min_percent);
void listing_rows__clear(struct listing_rows *rows);

/* `file.c:12  its text`, padded to `width` before the text. The caller frees it. */
char *spell_line(const struct annotated_line *line, int width, bool indented);
