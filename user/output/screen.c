#include "output/screen.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define ELLIPSIS "..."
#define ELLIPSIS_CELLS 3

/* wcwidth would need a locale's files. These are the large blocks of marks and wide characters. */
static int cells_of(uint32_t c)
{
	static const struct {
		uint32_t first, last;
		int cells;
	} blocks[] = {
		{ 0x300, 0x36f, 0 },   { 0x1100, 0x115f, 2 },	{ 0x200b, 0x200d, 0 },
		{ 0x2e80, 0xa4cf, 2 }, { 0xac00, 0xd7a3, 2 },	{ 0xf900, 0xfaff, 2 },
		{ 0xfe00, 0xfe0f, 0 }, { 0xfe30, 0xfe6f, 2 },	{ 0xff01, 0xff60, 2 },
		{ 0xffe0, 0xffe6, 2 }, { 0x1f300, 0x1faff, 2 }, { 0x20000, 0x3ffff, 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(blocks) && c >= blocks[i].first; i++)
		if (c <= blocks[i].last)
			return blocks[i].cells;
	return 1;
}

/* Moves over safe text for as long as it fits in `limit`, and gives the cells that it took. */
static int advance(const char **text, int limit)
{
	int cells = 0;

	while (**text) {
		uint32_t c = (unsigned char)**text;
		size_t length = c < 0x80 ? 1 : utf8_decode(*text, &c) ?: 1;

		if (cells_of(c) > limit - cells)
			break;
		cells += cells_of(c);
		*text += length;
	}
	return cells;
}

static int safe_cells(const char *safe)
{
	return advance(&safe, INT_MAX);
}

static char *safe_copy(const char *text)
{
	char *safe = xstrdup(text);

	text_sanitize(safe);
	return safe;
}

int text_cells(const char *text)
{
	AUTO(free) char *safe = safe_copy(text);

	return safe_cells(safe);
}

void screen__style(struct screen *screen, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "0", [STYLE_HEADING] = "1", [STYLE_FAINT] = "2",
		[STYLE_WARM] = "32", [STYLE_HOT] = "31",
	};

	if (screen->colour)
		fprintf(screen->out, "\033[%sm", codes[style]);
}

void screen__newline(struct screen *screen)
{
	fputc('\n', screen->out);
	screen->column = 0;
}

static int room_left(const struct screen *screen)
{
	if (!screen->width)
		return INT_MAX;
	return screen->width > screen->column ? screen->width - screen->column : 0;
}

/* Prints what fits in `limit`, and gives the rest. */
static const char *put_start(struct screen *screen, const char *safe, int limit)
{
	const char *rest = safe;

	screen->column += advance(&rest, limit);
	fwrite(safe, 1, rest - safe, screen->out);
	return rest;
}

static void put_within(struct screen *screen, const char *text, int room)
{
	AUTO(free) char *safe = safe_copy(text);
	const char *rest = safe;

	if (room > 2 * ELLIPSIS_CELLS && room < INT_MAX && safe_cells(safe) > room) {
		int end = screen->column + room;

		rest = put_start(screen, safe, (room - ELLIPSIS_CELLS) / 2);
		put_start(screen, ELLIPSIS, ELLIPSIS_CELLS);
		room = end - screen->column;
		advance(&rest, safe_cells(rest) - room);
		if (safe_cells(rest) > room)
			advance(&rest, 2);
	}
	put_start(screen, rest, room);
}

void screen__put(struct screen *screen, const char *text)
{
	put_within(screen, text, room_left(screen));
}

void screen__put_head(struct screen *screen, const char *text)
{
	AUTO(free) char *safe = safe_copy(text);
	int room = room_left(screen);
	bool is_marked = room > ELLIPSIS_CELLS && safe_cells(safe) > room;

	put_start(screen, safe, is_marked ? room - ELLIPSIS_CELLS : room);
	if (is_marked)
		put_start(screen, ELLIPSIS, ELLIPSIS_CELLS);
}

#define FORMAT_INTO(text)                                 \
	do {                                              \
		va_list args;                             \
		va_start(args, format);                   \
		if (vasprintf(&(text), format, args) < 0) \
			out_of_memory();                  \
		va_end(args);                             \
	} while (0)

void screen__printf(struct screen *screen, const char *format, ...)
{
	AUTO(free) char *text = NULL;

	FORMAT_INTO(text);
	screen__put(screen, text);
}

static void pad_to(struct screen *screen, int column)
{
	for (; screen->column < column && room_left(screen); screen->column++)
		fputc(' ', screen->out);
}

void screen__cell(struct screen *screen, const char *text, int cells)
{
	int end = screen->column + cells;

	put_within(screen, text, screen->width ? (int)min_u64(cells, room_left(screen)) : INT_MAX);
	pad_to(screen, end);
}

void screen__paragraph(struct screen *screen, const char *format, ...)
{
	int indent = screen->column < screen->width / 2 ? screen->column : 0;
	AUTO(free) char *text = NULL;
	bool is_first = true;

	FORMAT_INTO(text);
	for (char *rest = text; rest; is_first = false) {
		const char *word = strsep(&rest, " ");

		if (screen->column > indent && text_cells(word) + !is_first > room_left(screen)) {
			screen__newline(screen);
			pad_to(screen, indent);
		} else if (!is_first) {
			pad_to(screen, screen->column + 1);
		}
		screen__put(screen, word);
	}
	screen__newline(screen);
}
