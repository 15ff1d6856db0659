/* Creating a recording as root, in a folder that other users may control. */
#pragma once

/*
 * A descriptor to write to, or a reported negative errno. What was at `path` becomes `path.old`;
 * a link is moved, never followed. The new file has mode 0600 and belongs to whoever ran sudo.
 * `-` is standard output; a device or a FIFO of our own is written to as it is.
 */
int outfile__create(const char *path);
