/* The table in the middle of the screen. */
#pragma once

#include "profile/units.h"
#include "tui/browser.h"
#include "tui/pen.h"

/* Draws the headings and the rows in `height` lines, from the pen's next line on. */
void draw_rows(struct pen *pen, struct browser *browser, int height);

const struct counter *shown_counter(const struct browser *browser);
struct span shown_span(const struct browser *browser);
