/* The ring, the header of every record, and what happens when a record does not fit. */
#pragma once

#include "kernel.h"
#include "wire.h"

#define EPOCH_SLOTS 16384

const volatile struct wire_settings settings = { 0 };

/* The profiler's CLOCK_MONOTONIC. */
static __always_inline __u64 clock_ns(void)
{
	return bpf_ktime_get_ns() + settings.clock_offset_ns;
}

/* The profiler's pid namespace, and its depth; the first namespace has depth 0. */
__u64 own_pid_ns;
__u32 own_pid_level;
__u32 own_kernel_pid;

/*
 * An address space's epoch is the sum of these. Spaces that share a slot are read again together,
 * which is harmless. User space raises the base when it cannot tell which space missed an event.
 */
__u32 epoch_base;
__u32 epochs[EPOCH_SLOTS];

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

/* Mapped by user space: a lookup by system call would make the kernel skip the sampler. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct wire_cpu);
} cpus SEC(".maps");

static __always_inline struct wire_cpu *this_cpu(void)
{
	__u32 cpu = bpf_get_smp_processor_id();

	/* A CPU that was added after the start shares the first one's counters. */
	return bpf_map_lookup_elem(&cpus, &cpu) ?: bpf_map_lookup_elem(&cpus, &(__u32){ 0 });
}

static __always_inline __u32 epoch_of(__u64 space)
{
	return epoch_base + epochs[space % EPOCH_SLOTS];
}

static __always_inline __u64 space_of(const struct task_struct *task)
{
	/* A kernel thread may borrow an mm. */
	if (READ(task, flags) & PF_KTHREAD)
		return 0;
	struct mm_struct *mm = READ(task, mm);

	return mm ? READ(mm, context.ctx_id) : 0;
}

/* The thread's id in the profiler's namespace. */
__noinline int local_tid(__u64 task_address)
{
	struct task_struct *task = (struct task_struct *)task_address;
	struct pid_number number = { 0 };

	if (!own_pid_level)
		return READ(task, pid);
	struct pid *pid = READ(task, thread_pid);

	if (READ(pid, level) >= own_pid_level)
		bpf_probe_read_kernel(&number, sizeof(number),
				      (char *)pid + bpf_core_field_offset(struct pid, numbers) +
					      own_pid_level * sizeof(number));
	return (__u64)number.ns == own_pid_ns ? number.nr : WIRE_PID_OUTSIDE;
}

static __always_inline int local_pid(const struct task_struct *task)
{
	return own_pid_level ? local_tid((__u64)READ(task, group_leader)) : READ(task, tgid);
}

static __always_inline void fill_header(struct wire_header *header, const struct task_struct *task,
					__u16 kind, __u16 flags)
{
	header->kind = kind;
	header->flags = flags;
	header->time_ns = clock_ns();
	header->space = space_of(task);
	header->epoch = epoch_of(header->space);
	header->pid = local_pid(task);
	header->tid = local_tid((__u64)task);
}

/* Samples and queries leave the last quarter of the ring to life-cycle events. */
static __always_inline bool ring_has_spare(__u64 size)
{
	return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) + size <= settings.ring_size / 4 * 3;
}

/* User space polls on a timer. It is woken early only as the ring passes an eighth. */
static __always_inline bool send(void *record, __u64 size, bool urgent)
{
	__u64 used = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
	bool wake =
		urgent || (used + size >= settings.ring_size / 8 && used < settings.ring_size / 4);

	return !bpf_ringbuf_output(&ring, record, size,
				   wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/* Counts an event that the stream lacks, and disowns the address space's past. */
__noinline int lose_event(__u64 space, int unsure)
{
	struct wire_cpu *cpu = this_cpu();

	if (space)
		__sync_fetch_and_add(&epochs[space % EPOCH_SLOTS], 1);
	if (cpu)
		__sync_fetch_and_add(unsure ? &cpu->events_unsure : &cpu->events_lost, 1);
	return 0;
}
