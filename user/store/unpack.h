/* Reading what is plain, gzip, bzip2, xz or zstd, judged by content and bounded against bombs. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

/* A stream may yield this much, and UNPACK_MAX_RATIO times what has been read of it. */
#define UNPACK_ALLOWANCE (128 * MIB)
#define UNPACK_MAX_RATIO 256
#define UNPACK_MAX_WINDOW (256 * MIB)

struct unpacker;

bool is_compressed(const void *head, size_t size);

/* Yields `head`, which the caller has already read, then the rest of `fd`, which stays open. */
struct unpacker *unpacker__new(int fd, const void *head, size_t head_size);
void unpacker__free(struct unpacker *unpacker);
DEFINE_AUTO(unpacker__free, struct unpacker)

/*
 * Fills the buffer unless the stream ends. Fails without a message, after yielding what came before
 * the fault: -EBADMSG if the stream is damaged, -ENODATA if it is cut, -EFBIG past a limit.
 */
ssize_t unpacker__read(struct unpacker *unpacker, void *bytes, size_t size);
/* Lets the stream yield that much more. */
void unpacker__allow(struct unpacker *unpacker, uint64_t bytes);
/* How many of the input's bytes have been used. */
uint64_t unpacker__position(const struct unpacker *unpacker);
/* Words for an error from this file, or for any other negative errno. */
const char *unpack_error(int err);

/*
 * Takes over a file, and returns it, or a scratch file with its plain contents if it is a
 * compressed ELF file. -ENOEXEC if something else is compressed. A negative `fd` is passed on.
 */
int unpack_elf(int fd);
