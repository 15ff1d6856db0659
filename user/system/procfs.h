/* Reading /proc and /sys. Failures are a negative errno, without a message: processes come and go.
 */
#pragma once

#include "base/idlist.h"

/* Up to `size` bytes of a file, relative to the folder `dir` or AT_FDCWD; returns how many. */
long read_bytes_at(int dir, const char *path, void *bytes, size_t size);
/* The same for text: terminated, and without its last newline. */
int read_text(const char *path, char *text, size_t size);
/* A file that holds one integer, such as a sysctl; `fallback` if it cannot be read. */
long read_number(const char *path, long fallback);

/* Adds the numbered entries of /proc or /proc/PID/task. */
int procfs__list_ids(const char *folder, struct idlist *ids);
/* A descriptor of /proc/PID/task/TID. It stays bound to that thread when the id is reused. */
int procfs__open_task(int32_t pid, int32_t tid);
/* The pid of the process that the thread belongs to. */
int procfs__pid_of(int32_t tid);
/* The pid of the process's parent. */
int procfs__parent_of(int32_t pid);
/* Its real user id. */
int64_t procfs__uid_of(int32_t pid);
/* Whether /proc counts pids as this process does. */
bool procfs__is_ours(void);
/* What this process's time namespace adds to the kernel's CLOCK_MONOTONIC. */
int64_t procfs__clock_offset_ns(void);

/* Of a descriptor of /proc/PID or of a task; NULL on failure, with errno set. */
FILE *procfs__open_maps(int task);
/* The range of a line of a `maps` file, if the line describes executable memory. */
bool procfs__parse_code_range(const char *line, uint64_t *start, uint64_t *end);

/* `online` or `present`. */
int sysfs__cpus(const char *which, struct idlist *cpus);

#define MAX_SAMPLE_RATE_FILE "/proc/sys/kernel/perf_event_max_sample_rate"
#define MAX_CPU 8191
#define MAX_PID 4194303
