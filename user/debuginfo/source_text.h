/*
 * The text of source lines. The paths come from debug information, which other users write, so a
 * file is read only if it is plain text, and with the rights of the user who ran sudo.
 */
#pragma once

#include "base/util.h"

#define SOURCE_MAX_FILE (64 * MIB)
#define SOURCE_MAX_LINE 400 /* bytes; the rest is cut */

/* Each path may be NULL. */
struct source_search {
	const char *symfs;
	const char *source_dir; /* holds any tail of a file's path */
};

struct source_text;

/* NULL, without a message, if the file is not found or may not be shown. */
struct source_text *source_text__open(const struct source_search *search, const char *path);
void source_text__free(struct source_text *text);
DEFINE_AUTO(source_text__free, struct source_text)

/* When it was last written, in nanoseconds since 1970. */
uint64_t source_text__modified_ns(const struct source_text *text);
/*
 * A line, counted from 1, without the space around it and with tabs as spaces; or NULL. The caller
 * frees it. It is not yet safe to show.
 */
char *source_text__line(const struct source_text *text, uint32_t line);
/* The same with its indentation, and with tabs that stop every eight bytes. */
char *source_text__indented_line(const struct source_text *text, uint32_t line);
uint32_t source_text__line_count(const struct source_text *text);
size_t source_text__memory(const struct source_text *text);
