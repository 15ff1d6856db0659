/*
 * A program that user space runs by hand (BPF_PROG_TEST_RUN), in its own context. What it finds
 * about a task goes into the ring, in order with the live events.
 */
#pragma once

#include "lifecycle.h"
#include "waits.h"

/* Enough for a query's records, short of a range with very many mappings. */
#define QUERY_ROOM (2 * WIRE_TEXT_MAX)

__u8 vdso_page[WIRE_PAGE_SIZE];

/* The living task behind the caller's descriptor of a /proc folder, or NULL. */
static __always_inline struct task_struct *task_of_fd(__u32 fd)
{
	struct file **files = READ(current_task(), files, fdt, fd);
	struct inode *inode = READ((struct file *)read_word(files + fd), f_inode);
	struct proc_inode *proc = CORE_CONTAINER(inode, struct proc_inode, vfs_inode);
	struct hlist_node *link = READ(proc, pid, tasks[0].first);

	return link ? CORE_CONTAINER(link, struct task_struct, pid_links) : NULL;
}

static __always_inline bool is_exiting(const struct task_struct *task)
{
	return READ(task, flags) & PF_EXITING;
}

static __always_inline int learn_pid_namespace(void)
{
	struct pid *pid = READ(current_task(), thread_pid);
	__u32 level = READ(pid, level);

	own_pid_ns = read_word((char *)pid + bpf_core_field_offset(struct pid, numbers) +
			       level * sizeof(struct pid_number) + offsetof(struct pid_number, ns));
	own_pid_level = level;
	own_kernel_pid = READ(current_task(), tgid);
	return WIRE_YES;
}

__noinline int send_gone(int pid, int tid)
{
	struct wire_header header = {
		.kind = WIRE_EXIT, .flags = WIRE_FOUND, .pid = pid, .tid = tid
	};

	header.time_ns = clock_ns();
	return send(&header, sizeof(header), false) ? WIRE_YES : WIRE_AGAIN;
}

/* The thread may rename itself or exit, and say so, just before this record lands. */
__noinline int send_thread(__u64 task_address, __u32 flags)
{
	struct task_struct *task = (struct task_struct *)task_address;
	struct task_struct *leader = READ(task, group_leader);
	struct wire_task record;
	union {
		char text[WIRE_COMM_SIZE];
		__u64 words[2];
	} comm;

	fill_task(&record, task, task == leader ? READ(task, real_parent) : leader, WIRE_FORK,
		  WIRE_FOUND | flags);
	if (!send(&record, sizeof(record), false))
		return WIRE_AGAIN;
	if (is_exiting(task)) {
		if (send_gone(record.header.pid, record.header.tid) != WIRE_YES)
			lose_event(0, false);
		return WIRE_NO;
	}
	BPF_CORE_READ_INTO(&comm.text, task, comm);
	return comm.words[0] == ((__u64 *)record.comm)[0] &&
			       comm.words[1] == ((__u64 *)record.comm)[1]
		       ? WIRE_YES
		       : WIRE_AGAIN;
}

__noinline int send_snapshot_end(__u64 task, __u32 flags, __u64 arguments, __u64 size)
{
	struct wire_task record;

	fill_task(&record, (struct task_struct *)task, NULL, WIRE_SNAPSHOT_END, WIRE_FOUND | flags);
	return send_program(&record, NULL, arguments, size) ? WIRE_YES : WIRE_AGAIN;
}

/*
 * Whether the caller has mapped the file that an event described. stat cannot tell: overlayfs and
 * btrfs give it other numbers. Unlinking moves the ctime, so only size and mtime show a rewrite.
 */
__noinline int is_file(__u64 address, __u64 expected_address)
{
	struct wire_file_id expected, found = { 0 };
	__u32 slot = claim_scratch();
	struct scratch *s = scratch_at(slot);

	if (!s)
		return WIRE_AGAIN;
	int result = find_vma(slot, (__u64)READ(current_task(), mm), address);
	struct file *file = READ((struct vm_area_struct *)s->lookup.vma, vm_file);

	release_scratch(slot);
	if (result != STEP_DONE || !file ||
	    bpf_probe_read_user(&expected, sizeof(expected), (void *)expected_address))
		return WIRE_AGAIN;
	identify_file(file, &found);
	if (found.inode != expected.inode || found.device != expected.device ||
	    found.generation != expected.generation)
		return WIRE_NO;
	return found.size == expected.size && found.mtime_ns == expected.mtime_ns ? WIRE_YES
										  : WIRE_CHANGED;
}

/* The kernel's own copy: a process can write to the one that it has mapped. */
static __always_inline int copy_vdso_page(const struct vdso_image *image, __u64 page)
{
	const char *data = READ(image, data);

	return bpf_probe_read_kernel(vdso_page, sizeof(vdso_page), data + page * WIRE_PAGE_SIZE)
		       ? WIRE_NO
		       : WIRE_YES;
}

static __always_inline int mark_task(const struct task_struct *task, __u32 wanted)
{
	update_marks(READ(task, tgid), ~0U, wanted & ~WIRE_MARK_THREAD);
	update_marks(READ(task, pid), ~0U, wanted & WIRE_MARK_THREAD);
	return WIRE_YES;
}

SEC("raw_tp")
int query(__u64 *args)
{
	__u64 what = args[0], a = args[1], b = args[2], c = args[3], d = args[4];

	if (what == WIRE_QUERY_SELF)
		return learn_pid_namespace();
	if (what == WIRE_QUERY_IS_FILE)
		return is_file(a, b);
	if (what == WIRE_QUERY_CROWDED)
		return ring_has_spare(settings.ring_size / 4) ? WIRE_NO : WIRE_YES;
	if (what == WIRE_QUERY_VDSO)
		return copy_vdso_page((struct vdso_image *)a, b);
	if (what != WIRE_QUERY_MARK && !ring_has_spare(QUERY_ROOM))
		return WIRE_AGAIN;
	if (what == WIRE_QUERY_GONE)
		return send_gone(a, b);

	struct task_struct *task = task_of_fd(a);

	if (task && what == WIRE_QUERY_MARK)
		return mark_task(task, b);
	if (!task || is_exiting(task))
		return WIRE_NO;
	if (what == WIRE_QUERY_CLAIM)
		return settings.wait_hz ? claim_wait((__u64)task, b, c) : WIRE_NO;
	if (what == WIRE_QUERY_THREAD)
		return send_thread((__u64)task, b);
	if (what == WIRE_QUERY_RANGE)
		return report_range((__u64)task, b, c,
				    SCAN_FOUND | SCAN_NO_GAPS | SCAN_EXPECT_CODE);
	return send_snapshot_end((__u64)task, b, c, d);
}
