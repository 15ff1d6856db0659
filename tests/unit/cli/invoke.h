/* Runs a command in this process, and checks what it prints. */
#pragma once

#include "recording/tape.h"

struct invocation {
	int status;
	char *out, *err;
};

/* `line` is `report` or `export` and its options, split at spaces; `-i path` is added. */
struct invocation invoke(const char *path, const char *line);
void invocation__release(struct invocation *invocation);

/* It succeeds without a message, and prints exactly this. In `expected`, ' stands for ". */
void assert_prints(const char *path, const char *line, const char *expected);
/* It prints no result, and a message that holds `message`. */
void assert_fails(const char *path, const char *line, int status, const char *message);

/* A small finished recording of `app` (pid 10, threads 10 and 11) and `db` (pid 20). */
void record_example(struct tape *tape);
