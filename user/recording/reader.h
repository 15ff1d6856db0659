/* Reads a recording back as events. docs/format.md describes the format and its limits. */
#pragma once

#include "event/source.h"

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

/* For a sink that keeps no ids: the catalog is then reset wherever the recorder reset its own. */
void reader__reset_catalog_as_written(struct reader *reader);
/*
 * Delivers every event, once. It adds to `catalog` and never resets it. Damage and a missing end
 * are warnings, not failures: what was lost is unnamed, and the rest is delivered.
 */
int reader__run(struct reader *reader, struct catalog *catalog, struct sink *sink);

/* The same, behind the interface that all formats share. */
int reader__open(const struct opened_file *file, struct source **out);
