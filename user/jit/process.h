/*
 * The process whose JIT files are wanted. Anyone can put a file in /tmp, and pids come round again,
 * so a file is used only if it is a regular one, reached without a link, that belongs to the
 * process's user or to root, and has been written since the process began.
 */
#pragma once

#include "jit/code_log.h"

/* A thread as it was seen in a sample. Ids are the profiler's, and times are monotonic. */
struct sighting {
	int32_t pid, tid;
	uint64_t time_ns;
	uint64_t exec_ns; /* or 0 */
	uint64_t generation; /* of a JVM, or 0 */
};

struct jit_process {
	int proc_fd; /* stays bound to the thread when its id is reused */
	int root_fd; /* outlasts the process */
	int32_t own_pid; /* in its own pid namespace */
	uint32_t uids[5]; /* its own four, and root's in its user namespace */
	uint64_t born_ns, born_realtime_ns; /* no later than its start or its exec */
};

/* False if the process has gone. All of these may block, and give no message. */
bool jit_process__open(struct jit_process *process, const struct sighting *sighting);
void jit_process__close(struct jit_process *process);

/* Each leaves `log` as it is unless it finds a file that is fit for use. */
void jit_process__open_perf_map(const struct jit_process *process, struct code_log *log);
/* A runtime announces its jitdump by mapping it; the range is that mapping's. */
void jit_process__open_jitdump(const struct jit_process *process, uint64_t start, uint64_t end,
			       struct code_log *log);
