/* The signals of a full-screen program: whatever ends it, the user gets the terminal back. */
#pragma once

#include "base/util.h"

/* What a signal writes to the wake descriptor is its number, as a byte. */
struct rescue_options {
	int terminal_fd; /* its present modes are those to go back to */
	int wake_fd; /* does not block */
};

/* Catches SIGWINCH, SIGTSTP, SIGCONT and the fatal signals, except those that are ignored. */
void rescue__install(const struct rescue_options *options);
void rescue__remove(void);
/* The bytes that leave the full screen, or NULL while there is nothing to undo. */
void rescue__arm(const char *sequence);
/* Stops the process, as SIGTSTP would have, and returns once it is continued. */
void rescue__suspend(void);
