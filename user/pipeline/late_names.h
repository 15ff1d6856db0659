/* Names that a runtime gave only after their samples were written: most jitdumps are buffered. */
#pragma once

#include "jit/jit.h"
#include "system/outfile.h"

/*
 * Replaces the finished recording by one with those names, and updates `size`. Without any it does
 * nothing. A failure is a warning, and leaves the recording.
 */
void late_names__add(struct jit *jit, const struct outfile *file, uint64_t *size);
