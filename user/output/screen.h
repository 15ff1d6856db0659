/*
 * Lines of text for people, fitted to a terminal. Any text may be passed: it is made safe here.
 * Widths are in the terminal's cells.
 */
#pragma once

#include "base/util.h"

enum style {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_FAINT,
	STYLE_WARM,
	STYLE_HOT,
};

/* `{ .out = file }` never cuts or wraps, and has no colours. */
struct screen {
	FILE *out;
	int width; /* 0 if there is no limit */
	bool colour;
	int column; /* where the next text goes */
};

int text_cells(const char *text);

void screen__style(struct screen *screen, enum style style);
void screen__newline(struct screen *screen);
/* These lose their middle to `...` if the line has no room for them. */
void screen__put(struct screen *screen, const char *text);
PRINTF_LIKE(2, 3) void screen__printf(struct screen *screen, const char *format, ...);
/* This loses its end instead. */
void screen__put_head(struct screen *screen, const char *text);
/* Pads to `cells`. Longer text loses its middle on a terminal, and elsewhere stays whole. */
void screen__cell(struct screen *screen, const char *text, int cells);
/* Breaks between words, goes on under where it began, and ends the line. */
PRINTF_LIKE(2, 3) void screen__paragraph(struct screen *screen, const char *format, ...);
