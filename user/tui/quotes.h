/* The text of the source lines in a table. */
#pragma once

#include "debuginfo/source_text.h"
#include "tui/table.h"

/*
 * Sets the `detail` of the hottest source lines to their text, which `texts` then owns. A file that
 * was written after the recording began is not quoted: its lines may have moved.
 */
void quote_lines(struct table *table, const struct source_search *search,
		 const struct source_info *info, struct strings *texts);
