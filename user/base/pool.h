/*
 * Threads for work that may block for ever, such as opening a file on another user's FUSE mount.
 * One thread does everything until a job is kept waiting; then another is added.
 */
#pragma once

#include "base/util.h"

/* Embed this. `run` is called exactly once, and owns the job; `cancelled` means only clean up. */
struct job {
	void (*run)(struct job *job, bool cancelled);
	struct job *next;
};

struct pool;

struct pool *pool__new(void);
/*
 * Cancels what has not started, waits briefly for the rest, and frees the pool. False if a thread
 * is stuck: then everything that its job can reach must be left allocated.
 */
bool pool__free(struct pool *pool);

/* All of these are safe from any thread. */
void pool__submit(struct pool *pool, struct job *job);
/* Call every few tens of milliseconds: adds a thread if the queue has stopped moving. */
void pool__tend(struct pool *pool);
/* True when nothing is queued and every running job has had `patience_ns` to finish. */
bool pool__is_settled(struct pool *pool, uint64_t patience_ns);
