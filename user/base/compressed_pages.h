/*
 * Saves the memory of a large table that never changes and of which little is read. Its pages go
 * back to the system, and are restored in place from a compressed copy, so pointers stay valid.
 * What has not been restored reads as zeros.
 */
#pragma once

#include "base/util.h"

struct compressed_pages;

/*
 * The first call makes the copy, and each gives back what was restored. Nobody may be reading the
 * table, which came from malloc. `*pages` stays NULL if it is too small to gain.
 */
void compressed_pages__shrink(struct compressed_pages **pages, void *bytes, size_t size);

/* The rest accept NULL. */
void compressed_pages__free(struct compressed_pages *pages);
/* For any thread. Bytes outside the table are ignored. */
void compressed_pages__restore(struct compressed_pages *pages, const void *bytes, size_t size);
void compressed_pages__restore_string(struct compressed_pages *pages, const char *text);
/* How much less memory the table takes, while nothing is restored. */
size_t compressed_pages__saving(const struct compressed_pages *pages);
