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

struct time_text time_text(uint64_t ns)
{
	static const struct {
		double ns;
		const char *name;
	} units[] = {
		{ 1e3, "us" }, { 1e6, "ms" }, { 1e9, "s" }, { 60e9, "min" }, { 3600e9, "h" }
	};
	struct time_text out;
	size_t unit = 0;

	while (unit + 1 < ARRAY_SIZE(units) && (double)ns >= units[unit + 1].ns)
		unit++;
	double value = (double)ns / units[unit].ns;

	snprintf(out.text, sizeof(out.text), "%.*f %s", value < 100, value, units[unit].name);
	return out;
}
