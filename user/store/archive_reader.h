/*
 * Reads our archives, `perf archive` tarballs and compressed recordings. Members go to scratch
 * files and are known by their contents: no name in an archive is ever used as a path.
 */
#pragma once

#include "event/source.h"
#include "store/file_set.h"

struct archive_reader;

/* Keeps its own descriptor. */
struct archive_reader *archive_reader__new(const struct opened_file *file);
void archive_reader__free(struct archive_reader *reader);
DEFINE_AUTO(archive_reader__free, struct archive_reader)

/* Reads as far as the recording and hands over its descriptor. Reports its failures. */
int archive_reader__recording(struct archive_reader *reader);
/* Reads to the end. Reports its failures. */
int archive_reader__finish(struct archive_reader *reader);
/* Reads to the end, with a warning at worst, and gives the files that can be trusted. */
struct file_set *archive_reader__files(struct archive_reader *reader);
/* Whether one has been seen so far. */
bool archive_reader__has_recording(const struct archive_reader *reader);
