/* Folded stacks, as FlameGraph's scripts read them: `comm;root;...;leaf COUNT`. */
#pragma once

#include "profile/names.h"
#include "profile/profile.h"

/*
 * Writes the samples of one counter, in order of the frames' names. `profile` is keyed by comm.
 * Write errors are left in the stream.
 */
void folded_write(FILE *out, const struct profile *profile, uint32_t counter,
		  const struct catalog *catalog, struct names *names);
