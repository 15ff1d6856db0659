/* The command to profile: forked first, and held just before its exec until all is ready. */
#pragma once

#include "system/spawn.h"

struct child_options {
	char **argv;
	const struct account *account; /* NULL to stay as we are */
	bool stdout_to_stderr; /* because ours carries a recording */
};

/* The file that execvp would run, which the caller frees. -ENOENT or -EACCES, without a message. */
int command__find(const char *name, char **out);

struct child;

/*
 * Call before starting threads or blocking signals. Reports its failures: -ENOENT if there is no
 * such command, -EACCES if it cannot be run.
 */
int child__start(const struct child_options *options, struct child **out);
/* A child that is still held ends without running the command; one that runs is left running. */
void child__free(struct child *child);
DEFINE_AUTO(child__free, struct child)

pid_t child__pid(const struct child *child);
void child__release(struct child *child);
/* Whether its exec has succeeded by now. */
bool child__has_run(const struct child *child);
/* Does not wait. Once true, `status` is what a shell would give. */
bool child__has_ended(struct child *child, int *status);
void child__signal(const struct child *child, int signal);
