/* The cache's layout on disk. The caller has taken the invoker's rights. No messages. */
#pragma once

#include "store/file_set.h"

/*
 * A descriptor of the folder of entries below `root`. For writing, it is made if need be, and must
 * be our own: -EPERM.
 */
int cache_folder__open(const char *root, bool for_writing);
/* A descriptor that holds the writers' lock until it is closed. */
int cache_folder__lock(int folder);

struct entry_name {
	char text[NAME_MAX + 1];
};
struct entry_name entry_name(const struct stored_file *entry);

/* Replaces the set's files with the entries, the most recently used first. */
int cache_folder__scan(int folder, struct file_set *set);

/* Both need the lock. A temporary file is safe from sweeping while its descriptor is open. */
int cache_folder__create_temporary(int folder, struct entry_name *name);
void cache_folder__sweep(int folder);
