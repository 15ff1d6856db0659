/* Draws a browser on the terminal. */
#pragma once

#include "tui/browser.h"
#include "tui/backlog.h"
#include "tui/terminal.h"

/* `backlog` may be NULL. Scrolls the browser so that its cursor can be seen. */
void draw_screen(struct terminal *terminal, struct browser *browser, struct backlog *backlog);
