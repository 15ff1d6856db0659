/* Starts the programs that work for us: a pager, curl, debuginfod-find. */
#pragma once

#include <sys/types.h>

#include "system/invoker.h"

#define SPAWN_MAX_FDS 4

struct spawn_options {
	const char *const *argv; /* the program is looked for in PATH */
	/* What become its descriptors 0, 1 and so on. It shares those of ours past the count. */
	int fds[SPAWN_MAX_FDS];
	int fd_count;
	/* Changes to our environment: `NAME=VALUE` sets, `NAME` unsets. NULL ends the list. */
	const char *const *environment;
	const struct invoker *as; /* whose rights it gets; NULL for ours */
	bool in_own_group; /* where Ctrl-C does not reach it */
};

/*
 * Its process id, or a negative errno without a message. A negative descriptor is taken for the
 * errno of its opening. Safe in any thread; the program starts with no signal blocked or ignored.
 */
pid_t spawn(const struct spawn_options *options);
/* Also waits for it, and gives the status that a shell would. */
int spawn_and_wait(const struct spawn_options *options);
/* That status from waitpid's. */
int shell_status(int wait_status);

enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALLED = 128
};
