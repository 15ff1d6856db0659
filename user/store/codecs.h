/*
 * The decompression libraries, behind one interface. libarchive's filters would not do: they set
 * no limit on an xz window, and do not check gzip's CRC.
 */
#pragma once

#include "base/util.h"

#define CODEC_MAGIC_MAX 6
#define CODEC_END 1

struct flow {
	uint8_t *in, *out;
	size_t in_size, out_size; /* below 4 GiB */
};

struct codec {
	void *(*begin)(void);
	/* Moves both sides of the flow on. Zero, CODEC_END, -EBADMSG or -EFBIG. */
	int (*step)(void *state, struct flow *flow);
	void (*end)(void *state);
};

/* Copies, until it is given no input. */
extern const struct codec plain_codec;

const struct codec *codec_for(const void *head, size_t size);
