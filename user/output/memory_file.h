/* A stream into memory. Like every allocation, it cannot fail. */
#pragma once

#include "base/util.h"

/* It must not move while it is open. */
struct memory_file {
	FILE *stream;
	char *bytes;
	size_t size;
};

static inline void memory_file__open(struct memory_file *file)
{
	file->stream = open_memstream(&file->bytes, &file->size);
	if (!file->stream)
		out_of_memory();
}

/* Sets `size`, and gives the bytes, which the caller frees. */
static inline char *memory_file__close(struct memory_file *file)
{
	if (ferror(file->stream) || fclose(file->stream))
		out_of_memory();
	return file->bytes;
}
