/*
 * The symbols of a stripped image, from a debug file that is on the machine while it is recorded.
 * The recorder takes them so that the names travel in the recording. It runs as root, and the
 * profiled program chooses some of the paths, so it asks no server and unpacks nothing.
 */
#pragma once

#include "object/image.h"

struct debug_symbols;

/*
 * Looks in the root of the thread `tid`, and then in the recorder's own. `fd` is the image's file,
 * and `path` its place in the first of those. `image` must outlive the result, which is NULL if it
 * is not stripped or nothing is found. May block; any thread may call it.
 */
struct debug_symbols *debug_symbols__load(const struct image *image, int fd, const char *path,
					  int32_t tid);
void debug_symbols__free(struct debug_symbols *symbols);

/* These accept NULL. */
size_t debug_symbols__memory(const struct debug_symbols *symbols);
/* As image__compress and image__find_symbol. */
void debug_symbols__compress(struct debug_symbols *symbols);
bool debug_symbols__find(const struct debug_symbols *symbols, uint64_t file_off,
			 struct image_symbol *symbol);
