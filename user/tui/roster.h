/* Who is running now. It forgets a process soon after its end, so it does not grow with time. */
#pragma once

#include "event/event.h"

/* One program in one process: an exec starts another, and so does the reuse of a pid. */
struct program {
	uint64_t birth; /* tells apart the processes that have had the pid */
	uint32_t execs;
	bool exited;
	uint64_t exit_ns;
	char name[COMM_SIZE]; /* the leader's; empty if unknown */
	char *command; /* its arguments or its path; NULL if unknown */
};

enum task_state {
	TASK_ALIVE,
	TASK_EXITED,
	TASK_REPLACED, /* by an exec */
};

struct roster;

struct roster *roster__new(void);
void roster__free(struct roster *roster);

void roster__apply(struct roster *roster, const struct event *event);
/* Forgets the processes that ended before this time. */
void roster__sweep(struct roster *roster, uint64_t before_ns);
/* After a gap in the events: whatever appears from now on is a new process. */
void roster__restart(struct roster *roster);

/* NULL if there is none. Valid until the roster changes. */
const struct program *roster__program(const struct roster *roster, int32_t pid);
bool roster__thread_has_exited(const struct roster *roster, int32_t pid, int32_t tid);
