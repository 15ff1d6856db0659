/* Finds the threads that have been blocked for long, and copies their stacks from outside. */
#pragma once

#include "base/pool.h"
#include "capture/producer.h"

#define LONG_WAITS_INTERVAL_NS (100 * NS_PER_MS)

/*
 * One pass, from one thread at a time. Reading another process may block, so that part is left to
 * `pool`. What is found reaches the ring as claims.
 */
void long_waits__search(struct producer *producer, const struct wait_pass *pass, struct pool *pool);
