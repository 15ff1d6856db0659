/*
 * The files that processes have mapped. Each is opened as soon as its MMAP leaves the ring, since
 * it may be about to go, and read when a sample first needs it. Both happen on a pool's threads.
 */
#pragma once

#include "base/pool.h"
#include "capture/producer.h"
#include "object/binary.h"

struct files;

/* Without a pool, files are told apart but never opened. `compresses`: see image__compress. */
struct files *files__new(struct producer *producer, struct pool *pool, bool compresses);
/* After the pool, and after every reference has been put. */
void files__free(struct files *files);

/* From now on, sampled files that no path reaches are copied to the cache. Before the first MMAP.
 */
void files__start_saving(struct files *files);
/* Waits for those copies and says what became of them. Accepts NULL, and need not follow a start.
 */
void files__finish_saving(struct files *files);

/* A reference to the mapped file or vDSO; NULL for other memory. Does not block. Any thread. */
struct binary *files__get(struct files *files, const struct wire_mmap *mmap, size_t size);
/* If a sample has long been waiting for a file, it goes on without. Any thread. */
void files__end_long_wait(struct files *files);
/*
 * Call a few times a second, while no image is in use: closes and forgets what nothing has mapped
 * for a while.
 */
void files__tend(struct files *files);
