/* The text of the source lines that a page shows. */
#pragma once

#include "profile/call_tree.h"
#include "output/exporter.h"
#include "output/json.h"

/*
 * An array with an object for each file that can be read: `path`, `newer` if it was written after
 * the recording began, and `lines` by number. Only the hottest lines of the linked tree are there.
 */
void html_source__write(struct json *json, const char *key, const struct call_tree *tree,
			const struct export_context *context);
