/* Reads a recording back as events. docs/format.md describes the format and its limits. */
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

struct reader;

/*
 * Reads the header. `fd` may be a pipe and stays the caller's; `head` holds the bytes that the
 * caller has already taken from it. `name` is for messages. Failures are reported.
 */
int reader__new(int fd, const char *name, const void *head, size_t head_size, struct reader **out);
void reader__free(struct reader *reader);
DEFINE_AUTO(reader__free, struct reader)

/* Both live as long as the reader. */
const struct source_info *reader__info(const struct reader *reader);
const struct read_outcome *reader__outcome(const struct reader *reader);

/*
 * Delivers every event, once. It adds to `catalog` and never resets it. Damage and a missing end
 * are warnings, not failures: what was lost is unnamed, and the rest is delivered.
 */
int reader__run(struct reader *reader, struct catalog *catalog, struct sink *sink);
