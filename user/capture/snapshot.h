/*
 * Reads running processes from /proc, at the start and after a loss. /proc supplies the threads and
 * the ranges; the query program describes each into the ring, where it takes its place among the
 * live events. The order is the leader, its mappings, then the other threads, whatever their ids.
 */
#pragma once

#include "base/pool.h"
#include "capture/producer.h"

/*
 * Queues the reading of one process: /proc can block, on a lock that the process holds. Those of
 * `known_tids`, which may be NULL, that no longer exist get an EXIT.
 */
void snapshot__request(struct pool *pool, const struct producer *producer, int32_t pid,
		       const struct idlist *known_tids);
