/*
 * Copies mapped files to the cache, in the background, if a report would not find them. A file is
 * checked at its first sample, a second after its last mapping ends, and when recording ends.
 * Saving never removes an added or imported entry to make room.
 */
#pragma once

#include "base/util.h"

struct saver;

struct saver *saver__new(void);
/*
 * Takes over `fd`, unless too many files are waiting, and does not block. `path` is where a report
 * will look; a file that was mapped under other paths too is always saved. `token` tells mapped
 * files apart. Safe from any thread.
 */
bool saver__offer(struct saver *saver, int fd, const char *path, bool has_other_paths,
		  uint64_t token);
/* Call a few times a second. */
void saver__tend(struct saver *saver);
/* Waits for the copies, unless that takes long or a signal comes; says what was saved; frees. */
void saver__finish(struct saver *saver);
