#include "tui/pen.h"

#include <stdarg.h>

#define CELL_GAP 2

void pen__text(struct pen *pen, const char *text)
{
	pen->column += terminal__put(pen->terminal, pen->row, pen->column, pen->end - pen->column,
				     pen->style, text);
}

void pen__format(struct pen *pen, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	pen__text(pen, text);
}

void pen__pad(struct pen *pen, int column)
{
	for (; pen->column < column && pen->column < pen->end; pen->column++)
		terminal__put(pen->terminal, pen->row, pen->column, 1, pen->style, " ");
}

void pen__cell(struct pen *pen, int width, const char *text)
{
	int next = pen->column + width + CELL_GAP;

	pen->column += terminal__put(pen->terminal, pen->row, pen->column, width, pen->style, text);
	pen__pad(pen, next);
}

void pen__next_line(struct pen *pen, int style)
{
	pen->row++;
	pen->column = 0;
	pen->style = style;
}
