/*
 * Finds the threads that have been blocked for long, and copies their stacks from outside. What is
 * found reaches the ring as claims. For one thread; reading another process may block, so that part
 * is left to a pool.
 */
#pragma once

#include "base/pool.h"
#include "capture/producer.h"

/* Zeroed until it is started. */
struct long_waits {
	struct producer *producer;
	struct pool *pool;
	uint64_t searched_ns;
};

/* Claims the waits that began before `since_ns`, when the timing did. */
void long_waits__start(struct long_waits *waits, struct producer *producer, struct pool *pool,
		       uint64_t since_ns);
/* Searches if it is time to. */
void long_waits__tend(struct long_waits *waits, uint64_t now_ns);
/* Claims every wait that is under way, and charges those that were claimed before. */
void long_waits__search_last(struct long_waits *waits);
