/* Names that a runtime gave only after their samples were written: most jitdumps are buffered. */
#pragma once

#include "jit/jit.h"

/*
 * Replaces the finished recording at `path`, which `fd` has open, by one with those names, and
 * updates `size`. Without any it does nothing. A failure is a warning, and leaves the recording.
 */
void late_names__add(struct jit *jit, int fd, const char *path, uint64_t *size);
