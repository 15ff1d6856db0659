/* Writes an archive: a gzipped ustar stream. Failures are a negative errno, without a message. */
#pragma once

#include "store/file_set.h"

struct archive_writer;

/* Starts the archive with all of the file `recording`. Both descriptors stay the caller's. */
int archive_writer__new(int fd, int recording, struct archive_writer **out);
void archive_writer__free(struct archive_writer *writer);
DEFINE_AUTO(archive_writer__free, struct archive_writer)

/* Packs the file at `file->fd`, whose hash is set. 1 if it is new, 0 if it was there. */
int archive_writer__add(struct archive_writer *writer, const struct stored_file *file);
int archive_writer__finish(struct archive_writer *writer);
/* Bytes written so far. */
uint64_t archive_writer__size(const struct archive_writer *writer);
