/*
 * The user's terminal, under ncurses. There is at most one, and one thread uses it at a time.
 * While it is open, every signal that would end or stop the process puts it back first.
 */
#pragma once

#include <wchar.h>

#include "base/util.h"

/* A key is a Unicode character or one of these. */
enum {
	PRESS_NOTHING = 0x110000, /* time passed, or the screen must be drawn again */
	PRESS_HANGUP, /* the terminal is gone */
	PRESS_UP,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_BACKSPACE,
	PRESS_ENTER,
	PRESS_ESCAPE,
};

/* One colour, and either or both of the last two. */
enum style {
	STYLE_PLAIN,
	STYLE_RED,
	STYLE_YELLOW,
	STYLE_CYAN,
	STYLE_BOLD = 4,
	STYLE_REVERSE = 8,
};

struct terminal;

/* Reports why the process has no terminal to draw on. */
int terminal__check(void);
/* Call before starting threads. Reports its failures. */
int terminal__open(struct terminal **out);
void terminal__close(struct terminal *terminal);
DEFINE_AUTO(terminal__close, struct terminal)

/* Waits for a key, a signal or terminal__wake; a negative timeout is none. */
uint32_t terminal__wait(struct terminal *terminal, int timeout_ms);
/* Safe from any thread. */
void terminal__wake(const struct terminal *terminal);

/* Starts an empty picture. False while the process is in the background: then do not draw. */
bool terminal__begin(struct terminal *terminal, int *rows, int *columns);
/*
 * Draws any bytes as harmless text in at most `width` columns, ending in a mark if it was cut, and
 * gives the columns used.
 */
int terminal__put(struct terminal *terminal, int row, int column, int width, int style,
		  const char *text);
void terminal__show(struct terminal *terminal);
