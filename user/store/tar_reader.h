/* The regular files of a tar stream, compressed or not. Failures are as for unpacker__read. */
#pragma once

#include "store/unpack.h"

struct tar_reader;

struct tar_member {
	const char *name; /* lives until the next member; NULL after the last */
	int fd; /* a scratch file, which the caller closes */
	bool is_recording;
};

/* The arguments are those of unpacker__new. A stream that is a recording is its own one member. */
struct tar_reader *tar_reader__new(int fd, const void *head, size_t head_size);
/* For a tarball inside `outer`, whose limit it shares. */
struct tar_reader *tar_reader__nested(struct tar_reader *outer, int fd);
void tar_reader__free(struct tar_reader *reader);
DEFINE_AUTO(tar_reader__free, struct tar_reader)

/* -EPROTO if it is no tar stream. A recording that is cut is given, and the next call fails. */
int tar_reader__next(struct tar_reader *reader, struct tar_member *member);
/* Counts bytes that were made from a member against the limit: zero or -EFBIG. */
int tar_reader__charge(struct tar_reader *reader, uint64_t bytes);
/* How far the outermost stream has been read. */
uint64_t tar_reader__position(const struct tar_reader *reader);
