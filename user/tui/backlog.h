/*
 * Keeps the profiled command's output, and our own messages, off the screen while it is in use.
 * The last of them are held, and printed afterwards.
 */
#pragma once

#include "base/util.h"

struct backlog;

/*
 * Points standard output and error, where they are terminals, at the backlog, and standard input,
 * if it is one, at /dev/null. A command that is forked after this inherits them. Reports its
 * failures.
 */
int backlog__new(struct backlog **out);
/* Starts the thread that empties the pipe, so it comes after the fork. Reports its failures. */
int backlog__start(struct backlog *backlog);
/* Prints what is held, and from now on whatever comes. */
void backlog__release(struct backlog *backlog);
/* Releases it too, and puts the descriptors back. */
void backlog__free(struct backlog *backlog);
DEFINE_AUTO(backlog__free, struct backlog)

/* These are safe from any thread. The caller frees the text. */
char *backlog__text(struct backlog *backlog);
bool backlog__is_empty(struct backlog *backlog);
