/* Where a result goes. A file appears whole or not at all, so a failure keeps the earlier one. */
#pragma once

#include "base/util.h"

struct destination;

/*
 * `-` is standard output; a device or a FIFO of our own is written to as it is. A link is replaced,
 * never followed. A new file belongs to whoever ran sudo. Failures here are reported.
 */
int destination__open(const char *path, struct destination **out);
FILE *destination__stream(const struct destination *destination);
/* Gives the file mode 0600, also one that the shell has just made for standard output. */
void destination__make_private(struct destination *destination);
/* Checks that every write succeeded, and puts the file in place. */
int destination__commit(struct destination *destination);
/* Discards a file that was not committed. */
void destination__free(struct destination *destination);
DEFINE_AUTO(destination__free, struct destination)
