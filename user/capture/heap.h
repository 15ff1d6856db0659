/* The sampled blocks of the heap. Those that their process never frees become samples of `live`. */
#pragma once

#include "capture/samples.h"

struct heap;

struct heap *heap__new(struct samples *samples, struct tracker *tracker, struct catalog *catalog,
		       const struct producer *producer);
void heap__free(struct heap *heap);

/* A WIRE_FREE, or a sample of `alloc`. */
void heap__record(struct heap *heap, const struct wire_header *header);
/* Tells of the processes that have ended; or, with `is_last`, of all. */
void heap__tend(struct heap *heap, bool is_last);
