/* What every writer of text needs from a stream. */
#pragma once

#include "base/util.h"

/* Prints text from other users, with whatever could steer a terminal replaced by `_`. */
void stream_put_safe(FILE *out, const char *text);

/*
 * Flushes, and reports any write that has failed since the last call. `name` is for the message.
 */
int stream_flush(FILE *out, const char *name);
