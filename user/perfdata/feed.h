/* A window on a range of a file, on a pipe, or on bytes that are handed in. */
#pragma once

#include "base/vec.h"

struct feed {
	int fd; /* not owned; -1 if the bytes come from feed__room */
	bool seekable;
	uint64_t offset; /* of the window's first byte */
	uint64_t limit; /* nothing is read from this offset on */
	int error; /* of a failed read */
	VEC(uint8_t) buffer;
	size_t at;
};

static inline const uint8_t *feed__bytes(const struct feed *feed)
{
	return feed->buffer.items + feed->at;
}

static inline size_t feed__size(const struct feed *feed)
{
	return feed->buffer.count - feed->at;
}

bool feed__refill(struct feed *feed, size_t wanted);

/* Widens the window to `wanted` bytes. False if there are fewer. The bytes may move. */
static inline bool feed__want(struct feed *feed, size_t wanted)
{
	return feed__size(feed) >= wanted || feed__refill(feed, wanted);
}

/* Drops bytes that are in the window. They stay readable until it is next widened. */
static inline void feed__drop(struct feed *feed, size_t size)
{
	feed->at += size;
	feed->offset += size;
}

/* Drops any number of bytes. False if there are fewer. */
bool feed__skip(struct feed *feed, uint64_t size);
/* Space for `size` bytes after the window. Add what was written there to `buffer.count`. */
uint8_t *feed__room(struct feed *feed, size_t size);
/* Copies the rest into a temporary file, and returns its descriptor or a negative errno. */
int feed__spool(struct feed *feed);
void feed__release(struct feed *feed);
