/* Seeded events of every type, with ordinary and extreme values. */
#pragma once

#include "recording/tape.h"

uint64_t random_next(uint64_t *seed);
/* Now and then it also resets the tape's catalog, if `resets`. */
void put_random_events(struct tape *tape, uint64_t *seed, size_t count, bool resets);
