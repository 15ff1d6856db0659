/* Threads that join the caller for one task at a time. */
#pragma once

#include "base/util.h"

#define CREW_MAX_MEMBERS 16

struct crew;

struct crew *crew__new(void);
void crew__free(struct crew *crew);

/*
 * Calls `work` once for each item below `count`, on the caller, who is member 0, and on up to
 * `members` less one other threads. Returns when all are done.
 */
void crew__run(struct crew *crew, size_t members, size_t count,
	       void (*work)(void *context, size_t member, size_t item), void *context);
