/* A stored stream of events, whatever its format. */
#pragma once

#include "event/event.h"

/*
 * Complete after the last event. `damaged_chunks` rises before the first event that follows a
 * gap: a consumer that keeps state between events must then forget it.
 */
struct read_outcome {
	bool finished; /* its writer closed it */
	uint64_t end_ns; /* on the events' clock; the latest event's time if it is unfinished */
	uint64_t unknown_records;
	uint64_t damaged_chunks;
};

/* A file, or a pipe, whose first bytes have been read to tell its kind. */
struct opened_file {
	int fd; /* stays the caller's, and open for as long as it is read */
	const char *name; /* for messages */
	char head[8]; /* zero past `head_size` */
	size_t head_size;
};

/* Embed this in a reader. */
struct source {
	const struct source_info *info; /* both live as long as the source */
	const struct read_outcome *outcome;
	/* Delivers every event, once. Adds to `catalog` and never resets it. Reports failures. */
	int (*run)(struct source *source, struct catalog *catalog, struct sink *sink);
	void (*free)(struct source *source);
};

static inline void source__free(struct source *source)
{
	if (source)
		source->free(source);
}
DEFINE_AUTO(source__free, struct source)
