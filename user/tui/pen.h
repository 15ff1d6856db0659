/* Writes one line of the screen from left to right. What does not fit is cut. */
#pragma once

#include "tui/terminal.h"

struct pen {
	struct terminal *terminal;
	int row, column;
	int end; /* the column after the last */
	int style;
};

/* Any bytes may be passed. */
void pen__text(struct pen *pen, const char *text);
PRINTF_LIKE(2, 3) void pen__format(struct pen *pen, const char *format, ...);
/* The text in exactly `width` columns, and a gap. */
void pen__cell(struct pen *pen, int width, const char *text);
/* Spaces up to the column. */
void pen__pad(struct pen *pen, int column);
/* Moves to the start of the next line, in this style. */
void pen__next_line(struct pen *pen, int style);
