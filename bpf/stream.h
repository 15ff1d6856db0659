/*
 * The header of every record, and what happens when a record does not fit.
 *
 * An epoch rises only when its address space misses an event, not with each change: the ring's
 * order already tells what a sample has seen.
 */
#pragma once

#include "ring.h"

#define EPOCH_SLOTS 16384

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
