/*
 * The event vocabulary. Every source (the kernel, /proc, a recording) yields these, in one order,
 * to a sink. An event and the strings in it live only for the call that delivers it.
 */
#pragma once

#include "event/catalog.h"
#include "event/counter.h"

/* The numbers in this file's enums are stored in recordings: add to the end, never renumber. */

enum event_type {
	EVENT_FORK, /* a thread appears; it starts a process if its pid is new */
	EVENT_EXEC, /* the address space is replaced and every other thread is gone */
	EVENT_COMM, /* one thread is renamed, and nothing else changes */
	EVENT_MMAP, /* a range now holds executable memory, whatever it held before */
	EVENT_MUNMAP, /* a range now holds none */
	EVENT_EXIT, /* one thread ends; the process ends with its last thread */
	EVENT_LOST,
	EVENT_SAMPLE,
	EVENT_CMDLINE, /* the process's arguments */
	EVENT_STALE, /* the address space missed an event: all its mappings are forgotten */
	EVENT_SYNCED, /* the address space has been read again in full */
	EVENT_IDLE, /* samples that found a CPU idle */
	EVENT_TYPE_COUNT
};

enum loss {
	LOSS_EVENTS, /* life-cycle events that did not fit in the ring */
	LOSS_EVENTS_SKIPPED, /* runs of a life-cycle program that the kernel skipped */
	LOSS_SAMPLES_RING_FULL,
	LOSS_SAMPLES_RING_BUSY, /* the ring was locked when the sample came, in NMI */
	LOSS_TICKS_MISSED, /* periods that the perf event counted without running the sampler */
	LOSS_EVENTS_UNSURE, /* changes that could not be read back: too large, or too contended */
	LOSS_WAITS, /* waits whose end is unknown or found no room, or of one thread too many */
	LOSS_SAMPLES_UNWRITTEN, /* the agent could not write them to an earlier interval */
	LOSS_PROBED_LATE, /* processes that had run for a while before they got their probes */
	LOSS_COUNT
};

#define COMM_SIZE 16
/* The pid and tid of work outside the profiler's pid namespace. */
#define PID_OUTSIDE (-1)

struct binary;

struct fork_event {
	int32_t ppid, ptid;
	/*
	 * Names the address space: threads and vfork children give the id of the one that they
	 * share. A new id starts as a copy of the parent's, or empty if the event is synthesized.
	 * With 0, a thread shares its process's space and a new process gets its own.
	 */
	uint64_t space;
};

struct exec_event {
	const char *comm;
	const char *path;
	uint64_t space; /* the new space's id, or 0 */
};

struct mmap_event {
	uint64_t start, end;
	uint64_t offset; /* in the file; MMAP only, as are the fields below */
	const char *path; /* or `[vdso]`, `[vsyscall]`, `//anon` */
	struct binary *binary; /* the contents, from a source that can reach them; else NULL */
};

/* Of EVENT_LOST and EVENT_IDLE, whose pid and tid are 0. */
struct count_event {
	uint64_t count; /* since the previous event of the kind */
	enum loss loss;
	uint32_t counter_plus_one; /* whose samples were lost; 0 if that is not known */
	uint64_t queued_ns; /* IDLE: how long the threads that were sampled have waited for a CPU */
};

/* Complete in itself: a consumer needs the catalog to read it, but not the model. */
struct sample_event {
	const char *comm; /* the thread's name at that instant */
	const char *cgroup; /* its cgroup v2 path, or "" */
	uint32_t cpu;
	uint32_t counter; /* index into the source's counters */
	uint64_t period; /* how much of the counter the sample stands for */
	uint32_t user_stack, kernel_stack; /* catalog ids; at least one is not empty */
	enum stack_end end; /* of the user stack */
	bool exact; /* the period was measured, and stands for nothing else */
	uint32_t count; /* of waits or allocations that it stands for, or 0 */
	uint64_t length_ns; /* of its own wait so far, or 0 */
	int32_t woken; /* the thread whose wait it ends, or 0 */
	const char *container; /* the cgroup's names, as container_names.h packs them; or NULL */
};

struct event {
	enum event_type type;
	bool synthesized; /* describes a state that was found, not a change that was seen */
	int32_t pid, tid;
	uint64_t time_ns; /* CLOCK_MONOTONIC; neighbours in the stream may be slightly out of order
			   */
	union {
		struct fork_event fork;
		struct exec_event exec;
		const char *comm;
		struct mmap_event mmap; /* MMAP and MUNMAP */
		struct count_event counted; /* LOST and IDLE */
		struct sample_event sample;
		const char *cmdline; /* joined by spaces, and possibly cut */
	};
};

/* Embed this in a consumer. A non-zero result, already reported, stops the source. */
struct sink {
	int (*event)(struct sink *sink, const struct event *event);
};

#define SOURCE_MAX_COUNTERS 64

/* What a source says about itself before its first event. The source owns the strings. */
struct source_info {
	uint32_t event_types; /* a bit for each enum event_type that it supplies */
	uint32_t frequency_hz;
	uint32_t cpu_count;
	uint64_t start_ns; /* on the events' clock */
	uint64_t start_realtime_ns; /* the same instant, since 1970 */
	const char *counters[SOURCE_MAX_COUNTERS]; /* what was sampled: `cpu-clock`, `cycles` */
	uint32_t counter_count;
	const char *hostname;
	const char *kernel_release;
	const char *mapping_source; /* `tracepoints` or `fentry` */
	const char *target; /* for people: `the whole machine`, `pid 12`, a command line */
};

/* Any index below SOURCE_MAX_COUNTERS will do. */
struct counter source_info__counter(const struct source_info *info, uint32_t counter);
/* A bit for each counter that has this role. */
uint64_t source_info__counters(const struct source_info *info, enum counter_role role);
/* A bit for each counter that is shown only if it is asked for. */
uint64_t source_info__extra_counters(const struct source_info *info);

/* `FORK`, `EXEC` and so on. */
const char *event_type__name(enum event_type type);
const char *loss__name(enum loss loss);
