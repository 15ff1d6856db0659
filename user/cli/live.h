/* One live capture from start to end: the command, the signals and the time limit around it. */
#pragma once

#include "capture/capture.h"
#include "cli/live_options.h"

struct live_hooks {
	struct sink *sink;
	/* Sampling is on, and the command is about to run. May be NULL. */
	void (*started)(struct live_hooks *hooks);
	/* Many times a second, between events. A reported failure ends the capture. */
	int (*tick)(struct live_hooks *hooks, uint64_t now_ns);
};

struct live;

/*
 * Forks the command, held, and loads the programs. Returns an exit status; failures are reported.
 * From here on SIGINT, SIGTERM and SIGHUP end the capture and not the process.
 */
int live__open(struct live_options *options, bool stdout_is_ours, struct catalog *catalog,
	       struct live **out);
void live__free(struct live *live);
DEFINE_AUTO(live__free, struct live)

struct capture *live__capture(const struct live *live);
/* Once `fd` is readable, the capture ends as if its time were up. */
void live__quit_on(struct live *live, int fd);
/* Runs until the command or the target ends, the time is up or a signal comes. */
int live__run(struct live *live, struct live_hooks *hooks);
/* Whether the command has been started with success; true if there is none. */
bool live__command_has_run(const struct live *live);
bool live__was_interrupted(const struct live *live);
/* By a signal other than Ctrl-C's. */
bool live__was_told_to_exit(const struct live *live);
/* After live__run: waits for a signal or for live__quit_on's descriptor, unless one has come. */
void live__linger(struct live *live);
/* The first step of live__exit_status, for a caller that has more to do before it waits. */
void live__end_command(struct live *live, bool failed);
/*
 * Ends the command if the capture ended by time or signal, waits for it, and gives the exit status.
 * After a failure of ours the command is left to finish its work.
 */
int live__exit_status(struct live *live, bool failed);
