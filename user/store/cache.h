/*
 * The build-id cache: one folder of files that never change. Readers take no lock. A writer fills
 * a temporary file, then makes room and renames it under a lock, so a kill leaves no half entry.
 * Everything is done with the invoker's rights. Failures are a negative errno, without a message.
 */
#pragma once

#include "system/invoker.h"
#include "store/file_set.h"

#define CACHE_DEFAULT_LIMIT (4096 * MIB)

struct cache;

/* Touches nothing: the folder is made by the first change. */
struct cache *cache__new(void);
void cache__free(struct cache *cache);
DEFINE_AUTO(cache__free, struct cache)

const struct invoker *cache__invoker(const struct cache *cache);
/* For messages. */
const char *cache__path(const struct cache *cache);
/* Words for a failure of the functions below, with the way out. */
const char *cache_error(int err);

/* Reads the entries afresh, the most recently used first. The set lives as long as the cache. */
int cache__list(struct cache *cache, struct file_set **out);

/* These may be called from several threads at once. */

/* Copies the file at `file->fd`, whose hash is set. 1 if it is new, 0 if it was there. */
int cache__add(const struct cache *cache, const struct stored_file *file);
uint64_t cache__limit(const struct cache *cache);
int cache__set_limit(const struct cache *cache, uint64_t bytes);

struct cache_removal {
	uint64_t files, bytes;
};

int cache__remove(const struct cache *cache, const struct stored_file *entry,
		  struct cache_removal *removed);
/* Removes what killed writers left, then the least recently used until `limit` bytes remain. */
int cache__trim(const struct cache *cache, uint64_t limit, struct cache_removal *removed);
/* Reads every entry through, and removes those that are not what their names say. */
int cache__remove_damaged(const struct cache *cache, struct cache_removal *removed);
