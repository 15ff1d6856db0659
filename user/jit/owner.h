/*
 * The process whose JIT files are wanted. Anyone can put a file in /tmp, and pids come round again,
 * so a file is used only if it is a regular one, reached without a link, that belongs to the
 * process's user and has been written since the process began.
 */
#pragma once

#include "jit/code_log.h"

/* A thread as it was seen in a sample. Ids are the profiler's, and times are monotonic. */
struct sighting {
	int32_t pid, tid;
	uint64_t time_ns;
	uint64_t exec_ns; /* or 0 */
};

struct owner {
	int proc_fd; /* stays bound to the thread when its id is reused */
	int32_t own_pid; /* in its own pid namespace */
	uint32_t uids[4];
	uint64_t born_ns, born_realtime_ns; /* no later than its start or its exec */
};

/* False if the process has gone. All of these may block, and give no message. */
bool owner__open(struct owner *owner, const struct sighting *sighting);
void owner__close(struct owner *owner);

/* Each leaves `log` as it is unless it finds a file that is fit for use. */
void owner__open_perf_map(const struct owner *owner, struct code_log *log);
/* A runtime announces its jitdump by mapping it; the range is that mapping's. */
void owner__open_jitdump(const struct owner *owner, uint64_t start, uint64_t end,
			 struct code_log *log);
