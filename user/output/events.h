/*
 * Prints life-cycle events, one a line: FORK, EXEC, COMM, MMAP, MUNMAP, EXIT and LOST. A STALE is
 * a LOST line with the reason `stale`. Other types print nothing.
 */
#pragma once

#include "event/event.h"

enum events_format {
	EVENTS_TEXT,
	EVENTS_JSON
};

struct events_printer {
	struct sink sink; /* reports a write error and stops the source */
	FILE *out;
};

/* `out` stays the caller's, to flush when it likes. `main` flushes and checks standard output. */
void events_printer__init(struct events_printer *printer, FILE *out, enum events_format format);
