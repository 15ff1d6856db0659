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

/* "840 us", "12.5 ms", "3.2 s", "12 min", "5.1 h". */
struct time_text {
	char text[24];
};
struct time_text time_text(uint64_t ns);
