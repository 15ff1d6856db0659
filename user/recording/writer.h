/* Writes events to a recording, whose format docs/format.md describes. */
#pragma once

#include "event/event.h"

struct writer;

/*
 * Writes the header to `fd`, which stays the caller's. `name` is for messages. Samples refer to
 * `catalog`, which may be reset between any two events. Every function here reports its failures.
 */
int writer__new(int fd, const char *name, const struct source_info *info,
		const struct catalog *catalog, struct writer **out);
void writer__free(struct writer *writer);
DEFINE_AUTO(writer__free, struct writer)

struct sink *writer__sink(struct writer *writer);
/* Ends the current chunk, so that everything so far survives a crash. */
int writer__flush(struct writer *writer);
/* Flushes and marks the recording as complete, as of `end_ns` on the events' clock. */
int writer__finish(struct writer *writer, uint64_t end_ns);
/* How many of the events so far are not in the file yet. They are the latest. */
uint64_t writer__pending(const struct writer *writer);
/* Bytes written so far. */
uint64_t writer__size(const struct writer *writer);
