/*
 * The agent's folder. An interval's files are named by a stem, its start in UTC and the host, and a
 * suffix. Files with other names are never touched. No link is followed, since the folder may be
 * another user's. Any thread may call these; failures are reported unless noted.
 */
#pragma once

#include "base/vec.h"

#define SUFFIX_FINISHED ".data"
#define SUFFIX_OPEN ".data.part"
/* An empty file until a push is partly done; see pusher.c. */
#define SUFFIX_UNSENT ".unsent"
#define SUFFIX_TEMPORARY ".tmp"

struct stem {
	char text[96];
};

struct stems {
	struct stem *items;
	size_t count, capacity;
};

static inline void stems__release_auto(struct stems *stems)
{
	vec_free(stems);
}

struct stem stem__of(uint64_t realtime_ns, const char *hostname);

struct spool;

/* Creates the folder if need be, and locks it against other agents. */
int spool__open(const char *path, struct spool **out);
void spool__free(struct spool *spool);
DEFINE_AUTO(spool__free, struct spool)

/* For messages. The caller frees it. */
char *spool__path(const struct spool *spool, const struct stem *stem, const char *suffix);
/* Replaces the list by the stems that have a file with this suffix, oldest first. */
void spool__list(const struct spool *spool, const char *suffix, struct stems *stems);
/* Of a regular file; -ENOENT, without a message, for anything else. */
int64_t spool__size(const struct spool *spool, const struct stem *stem, const char *suffix);

/* A descriptor of a new file, private to its owner, who is the user that ran sudo. */
int spool__create(const struct spool *spool, const struct stem *stem, const char *suffix);
/* A descriptor of a regular file. Fails without a message. */
int spool__read(const struct spool *spool, const struct stem *stem, const char *suffix);
int spool__rename(const struct spool *spool, const struct stem *stem, const char *from,
		  const char *to);
/* Whether this call removed it. */
bool spool__remove(const struct spool *spool, const struct stem *stem, const char *suffix);

struct trimmed {
	uint64_t bytes_left; /* in finished recordings */
	uint64_t removed, removed_unsent;
};

/* Removes the oldest finished recordings until the rest fit in `bytes`, or only one is left. */
struct trimmed spool__trim(const struct spool *spool, uint64_t bytes);
