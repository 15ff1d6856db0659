/* What the BPF programs and user/capture share: ring records, settings, counters and queries. */
#pragma once

#include "sections.h"

#define WIRE_COMM_SIZE 16
#define WIRE_PAGE_SIZE 4096
#define WIRE_TEXT_MAX 4096 /* a path, or a command line */
#define WIRE_NAME_MAX 256
#define WIRE_CMDLINE_MAX 1024
#define WIRE_KERNEL_FRAMES 127
#define KERNEL_BYTES (WIRE_KERNEL_FRAMES * sizeof(__u64))
#define WIRE_STACK_MAX (2U << 20)
/* Copied from a stack whose top is unknown, such as a coroutine's. */
#define WIRE_UNKNOWN_STACK_COPY (32ULL << 10)
/* Copied from the top of a thread's stack that is too large to be copied whole. */
#define WIRE_STACK_TOP_COPY (8ULL << 10)
#define WIRE_HOLE_WORDS 9
#define WIRE_REG_COUNT 17
#define WIRE_CODE_SIZE 63
#define WIRE_TARGET_CGROUPS 256
#define WIRE_PID_LIMIT (1U << 22) /* the kernel's PID_MAX_LIMIT */
#define WIRE_PID_OUTSIDE (-1)
#define WIRE_COPIES 5 /* of each life-cycle program, where the kernel preempts them */
#define WIRE_TURN_LINES (WIRE_PID_LIMIT / 64)
#define WIRE_HASH_FACTOR 0x9e3779b97f4a7c15ULL
#define VSYSCALL_START 0xffffffffff600000ULL

enum wire_kind {
	WIRE_FORK = 1,
	WIRE_EXEC,
	WIRE_COMM,
	WIRE_EXIT,
	WIRE_MMAP,
	WIRE_MUNMAP,
	WIRE_SAMPLE,
	WIRE_UNSURE, /* a header alone: a change could not be read, and the epoch has risen */
	WIRE_SNAPSHOT_END,
	WIRE_WAIT,
	WIRE_FREE, /* a wire_range, which starts at a sampled block of the heap */
};

enum wire_flag {
	WIRE_FOUND = 1 << 0, /* the answer to a query, not a change */
	WIRE_SNAPSHOT_START = 1 << 1, /* FORK: the first thread of a snapshot */
	WIRE_HAS_VSYSCALL = 1 << 2, /* SNAPSHOT_END */
	WIRE_SPECIAL = 1 << 3, /* MMAP: the kernel's own, such as [vdso]; the text is its name */
	WIRE_ANONYMOUS = 1 << 4, /* MMAP */
	WIRE_PATH_CUT = 1 << 5, /* MMAP: the outer components did not fit */
	WIRE_UNLINKED = 1 << 6, /* MMAP: no path leads to the file */
	WIRE_HAS_USER = 1 << 7, /* SAMPLE: the registers are valid */
	WIRE_32BIT = 1 << 8, /* SAMPLE */
	WIRE_IN_SYSCALL = 1 << 9, /* SAMPLE */
	WIRE_QUEUED = 1 << 7, /* WAIT: the thread has got its CPU */
	WIRE_THROTTLED = 1 << 8, /* WAIT, with that: its cgroup had used up its CPU time */
	WIRE_OFF_CPU = 1 << 10, /* SAMPLE: a wait begins; `period` has the odds against its copy */
	WIRE_CLAIMED = 1 << 11, /* WAIT: it counts once, whatever the odds were */
	WIRE_ENDED = 1 << 12, /* WAIT */
	WIRE_ENTERING = 1 << 13, /* SAMPLE: the kernel had not yet saved the user's registers */
	WIRE_EXACT = 1 << 14, /* SAMPLE: it stands for nothing but itself */
	WIRE_URGENT = 1 << 15, /* SAMPLE: user space has to read the process for it */
};

struct wire_header {
	__u16 kind;
	__u16 flags;
	__u32 epoch; /* rises whenever the address space misses an event */
	__u64 time_ns;
	__u64 space; /* the kernel's own number for the mm, never reused; 0 for a kernel thread */
	__s32 pid, tid; /* in the profiler's pid namespace */
};

/* FORK and COMM. An EXIT is a header alone. */
struct wire_task {
	struct wire_header header;
	char comm[WIRE_COMM_SIZE];
	__s32 ppid, ptid;
	__u64 parent_space; /* FORK, unless found */
	__u32 parent_epoch;
	__u32 unused;
};

/* EXEC and SNAPSHOT_END. The text is the program's path with its NUL, then the arguments. */
struct wire_program {
	struct wire_task task;
	char text[];
};

struct wire_file_id {
	__u64 inode; /* for the vDSO, a handle for WIRE_QUERY_VDSO */
	__u64 size;
	__u64 mtime_ns, ctime_ns;
	__u32 device, generation;
};

static inline __u64 wire_mix(__u64 digest, __u64 value)
{
	digest = (digest ^ value) * WIRE_HASH_FACTOR;
	return digest ^ digest >> 29;
}

static inline __u64 wire_file_id__key(const struct wire_file_id *id)
{
	return wire_mix(wire_mix(wire_mix(0, id->inode), id->ctime_ns), id->device) | 1;
}

struct wire_range {
	struct wire_header header;
	__u64 start, end;
};

struct wire_mmap {
	struct wire_range range;
	__u64 offset;
	__u64 vma_start, vma_end; /* the whole mapping, as /proc/PID/map_files spells it */
	struct wire_file_id file;
	__u32 mount_ns;
	__u32 root_depth; /* how many components lie below the process's own root */
	char text[]; /* the path's components, each with a NUL, from the file outward */
};

#define WIRE_STACK_END_SLOTS 8192

/* From user space: the outermost return address of a stack whose top the kernel does not know. */
struct wire_stack_end {
	__u64 slot, value;
};

static inline __u64 wire_stack_end__index(__u64 space, __u64 sp)
{
	return ((sp / WIRE_PAGE_SIZE + (space << 20)) * WIRE_HASH_FACTOR >> 40) %
	       WIRE_STACK_END_SLOTS;
}

struct wire_stack_copy {
	__u64 address;
	__u64 size;
	__u64 holes[WIRE_HOLE_WORDS]; /* a bit for each page that was absent */
};

struct wire_sample {
	struct wire_header header;
	char comm[WIRE_COMM_SIZE];
	__u64 cgroup;
	__u64 period;
	__u32 cpu;
	__u32 kernel_frames;
	__u32 counter; /* its index */
	__u32 count; /* of waits or allocations that it stands for */
	/* For a tick, the thread's time in run queues; a block's address; the thread that is woken.
	 */
	__u64 detail;
	__u64 exact_ip; /* where a hardware counter overflowed, a little before the registers; or 0
			 */
	__u64 start_stack, thread_stack, thread_pointer;
	__u64 sections_size;
	__u8 code_size, code[WIRE_CODE_SIZE]; /* at the instruction pointer */
	__u64 regs[WIRE_REG_COUNT]; /* in DWARF's order */
	struct wire_stack_copy copies[2];
	__u8 data[]; /* the kernel's return addresses, each copy's bytes, and the sections */
};

static inline __attribute__((always_inline)) __u64
wire_sample__data_size(const struct wire_sample *sample)
{
	return sample->kernel_frames * sizeof(__u64) + sample->copies[0].size +
	       sample->copies[1].size + sample->sections_size;
}

/* The wait that began at `start_ns` has lasted until `awake_ns` before the header's time. */
struct wire_wait {
	struct wire_header header;
	__u64 start_ns, awake_ns; /* with WIRE_QUEUED, the second is the time in the queue */
	__u64 rough_ns; /* all that the thread has spent so, in waits that count by their odds */
	__u64 cookie; /* of a claim: the address of a wire_sample in the profiler's memory, or 0 */
};

/* The sampler builds a record in a buffer of this size. */
#define WIRE_STAGING_SIZE(stack_limit)                                                          \
	(sizeof(struct wire_sample) + WIRE_KERNEL_FRAMES * 8 + (stack_limit) + WIRE_PAGE_SIZE + \
	 SECTIONS_MAX_SIZE)

enum wire_filter {
	WIRE_FILTER_NONE,
	WIRE_FILTER_MARKS,
	WIRE_FILTER_CGROUP,
	WIRE_FILTER_USER, /* by the real user id, as in perf */
};

enum wire_counter {
	WIRE_COUNTER_CLOCK,
	WIRE_COUNTER_SOFTWARE,
	WIRE_COUNTER_HARDWARE, /* its ticks are NMIs */
	WIRE_COUNTER_TRACEPOINT,
	WIRE_COUNTER_PROBE,
};

/* What -e has asked for. The counters for waits and the heap come after these. */
#define WIRE_EVENTS 8
#define WIRE_COUNTERS 16

struct wire_event {
	__u8 kind; /* enum wire_counter */
	__u8 skips_user, skips_kernel;
	__u8 has_syscall;
	__u32 syscall;
	__u64 period; /* of a clock; or the hits for each sample, or 0 */
};

/* A probe's cookie: what a function of the allocator takes. */
enum wire_heap_call {
	WIRE_MALLOC = 1,
	WIRE_THROWING_NEW, /* gets no return probe, since an exception cannot pass one */
	WIRE_NEW, /* the same, but it may call that */
	WIRE_CALLOC,
	WIRE_REALLOC,
	WIRE_MEMALIGN,
	WIRE_POSIX_MEMALIGN,
	WIRE_RELEASE,
	WIRE_RETURN,
	WIRE_NEW_EXIT, /* a return instruction of a WIRE_THROWING_NEW */
};

struct wire_block {
	__u64 space, address;
};

/* Samples are put together in nested interrupts, and by tasks that can be preempted. */
#define WIRE_NESTING_SLOTS 3
#define WIRE_TASK_SLOTS 2

/* Fixed before loading, so the verifier removes what is not used. */
struct wire_settings {
	__u32 filter;
	__u32 uid; /* for WIRE_FILTER_USER */
	__u32 skips_children; /* WIRE_MARK_SAMPLE is not inherited */
	__u32 ring_size;
	__u32 stack_limit;
	__u32 wait_hz; /* stacks to copy for each second blocked; 0 if waits are not timed */
	__u16 has_copies;
	__u16 hooks_lock; /* mapping events are made while their address space is locked */
	__u8 staging_slots; /* for each CPU */
	__u8 has_nmi, has_probes, has_sessions, times_queues;
	__u8 wait_counter, waker_counter, alloc_counter;
	__u32 alloc_gap; /* the mean bytes between two samples of the heap, or 0 */
	__u32 tick_ns; /* the mean time between two samples on a busy CPU */
	__u32 jiffy_ns;
	__s64 clock_offset_ns; /* of the profiler's time namespace */
	struct wire_event events[WIRE_EVENTS];
};

/* Kept for each kernel pid. All but the last belong to the thread group. */
enum wire_mark {
	WIRE_MARK_FOLLOW = 1 << 0, /* send its life-cycle events */
	WIRE_MARK_SAMPLE = 1 << 1, /* sample it and its descendants */
	WIRE_MARK_AT_EXEC = 1 << 2, /* gains both at its next exec */
	WIRE_MARK_THREAD = 1 << 3, /* sample this one thread */
};

#define WIRE_MODULE_CHANGES 32

struct wire_module_change {
	__u64 time_ns;
	char name[56];
};

/* What tick_rules.h keeps from one tick to the next. */
struct wire_ticks {
	__u64 last_count, last_period;
	__s64 owed; /* counted beyond the ticks seen */
	__u64 unscheduled;
};

/* Keeps a CPU's copies of stacks under a rate, by odds of one in two to the power of `shift`. */
struct wire_budget {
	__u64 window_ns; /* when it last began to count */
	__u32 copies, shift;
};

/* One counter on one CPU. */
struct wire_tally {
	__u64 ticks; /* runs of its program, whoever was running */
	__u64 ticks_missed;
	__u64 ring_full, ring_busy;
	struct wire_ticks due;
	__u64 timer_ns; /* a clock's present period, which user space varies; or 0 */
	__u64 hits; /* since the last sample */
	struct wire_budget budget;
};

/* One for each CPU, in memory that user space maps. */
struct wire_cpu {
	__u64 sampler_ns; /* spent on taking samples */
	__u64 idle;
	__u64 events_lost, events_unsure;
	__u64 events_rescued; /* handled by a later copy, since the kernel skipped the first */
	__u64 probe_runs;
	__u64 module_count; /* loads and unloads; the latest are in `modules` */
	__u64 waits, waited_ns, waits_untimed;
	struct {
		__u32 users, owner;
	} task_slots[WIRE_TASK_SLOTS];
	__u32 nesting;
	__u8 in_nmi, is_recording, unused, was_idle;
	__u32 copy_allowance; /* bytes, for the next NMI */
	__u32 reader_sleeps; /* the next record is to wake it */
	struct wire_tally tallies[WIRE_COUNTERS];
	struct wire_module_change modules[WIRE_MODULE_CHANGES];
};

/* The first argument of the query program. TASK is a descriptor of /proc/PID/task/TID. */
enum wire_query {
	WIRE_QUERY_SELF, /* learn the caller's pid namespace */
	WIRE_QUERY_MARK, /* TASK, marks */
	WIRE_QUERY_THREAD, /* TASK, flags: send a FORK */
	WIRE_QUERY_RANGE, /* TASK, start, end: send the MMAPs */
	WIRE_QUERY_END, /* TASK, flags, address of the arguments, their size */
	WIRE_QUERY_CLAIM, /* TASK, the start of its wait, a cookie: send a WAIT */
	WIRE_QUERY_GONE, /* pid, tid: send an EXIT */
	WIRE_QUERY_IS_FILE, /* an address in the caller, address of a wire_file_id */
	WIRE_QUERY_CROWDED, /* whether the ring is half full */
	WIRE_QUERY_VDSO, /* handle, page: copy it to `vdso_page` */
};

enum wire_answer {
	WIRE_YES,
	WIRE_NO, /* the task is gone, or the file is another */
	WIRE_CHANGED, /* the same inode, written to since */
	WIRE_AGAIN, /* the ring is too full */
};

_Static_assert(sizeof(struct wire_header) == 32 && sizeof(struct wire_task) == 72 &&
		       sizeof(struct wire_mmap) == 120 && sizeof(struct wire_sample) == 504 &&
		       sizeof(struct wire_cpu) == 3696,
	       "wire structs have no hidden padding");
_Static_assert(WIRE_HOLE_WORDS * 64 > WIRE_STACK_MAX / WIRE_PAGE_SIZE + 1, "a bit for every page");
