/* FORK, EXEC, COMM and EXIT. */
#pragma once

#include "copies.h"
#include "mappings.h"
#include "stack.h"
#include "target.h"

/* A tracepoint's pointer as a plain number, which a global function will accept. */
#define ARGUMENT(type, args, index)           \
	({                                    \
		__u64 typed_ = (args)[index]; \
		(type) read_word(&typed_);    \
	})

static __always_inline void fill_task(struct wire_task *record, const struct task_struct *task,
				      const struct task_struct *parent, __u16 kind, __u16 flags)
{
	*record = (struct wire_task){ 0 };
	fill_header(&record->header, task, kind, flags);
	BPF_CORE_READ_INTO(&record->comm, task, comm);
	if (parent) {
		record->ppid = local_pid(parent);
		record->ptid = local_tid((__u64)parent);
	}
}

/*
 * Whether the child's mappings are surely the ones that the stream has given the parent. The copy
 * was made a while ago, and another thread may have changed the parent since, or be about to say
 * that it did so before. MADV_DONTFORK leaves mappings out.
 */
static __always_inline bool is_exact_copy(const struct mm_struct *parent,
					  const struct mm_struct *child)
{
	return READ(parent, mm_users.counter) == 1 &&
	       READ(parent, map_count) == READ(child, map_count) &&
	       READ(parent, exec_vm) == READ(child, exec_vm);
}

/* The child does not run until this returns. */
static __always_inline int tell_fork(const __u64 *args)
{
	struct task_struct *parent = ARGUMENT(struct task_struct *, args, 0);
	struct task_struct *child = ARGUMENT(struct task_struct *, args, 1);
	struct wire_task record;

	inherit_marks(parent, child);
	if (!is_followed(child))
		return 0;
	fill_task(&record, child, parent, WIRE_FORK, 0);
	record.parent_space = space_of(parent);
	record.parent_epoch = epoch_of(record.parent_space);
	if (record.header.space) {
		remember_thread_stack(child, parent);
		if (has_uncounted_code[record.parent_space % UNCOUNTED_CODE_SLOTS])
			has_uncounted_code[record.header.space % UNCOUNTED_CODE_SLOTS] = true;
		inherit_interpreter(record.header.space, record.parent_space);
	}
	/* A new process needs probes of its own. */
	if (!send(&record, sizeof(record), settings.has_probes))
		return lose_event(0, false);
	if (record.header.space && record.header.space != record.parent_space &&
	    !is_exact_copy(READ(parent, mm), READ(child, mm)))
		report_range((__u64)child, 0, USER_END, 0);
	return 0;
}

/* Sends an EXEC or a SNAPSHOT_END, with arguments from the current process's memory. */
static __always_inline bool send_program(const struct wire_task *task, const char *path,
					 __u64 arguments, __u64 size)
{
	__u32 slot = claim_scratch();
	struct scratch *s = scratch_at(slot);

	if (!s)
		return false;
	__u64 length = bpf_probe_read_kernel_str(s->program.text, WIRE_TEXT_MAX, path);

	s->program.task = *task;
	OPAQUE(length);
	if (length > WIRE_TEXT_MAX)
		length = 1;
	OPAQUE(size);
	if (size > WIRE_CMDLINE_MAX)
		size = WIRE_CMDLINE_MAX;
	bpf_probe_read_user(s->program.text + length, size, (void *)arguments);

	bool sent = send(&s->program, sizeof(s->program) + length + size, false);

	release_scratch(slot);
	return sent;
}

/* The kernel has already mapped the program, its loader and the vDSO, without a system call. */
static __always_inline int tell_exec(const __u64 *args)
{
	struct linux_binprm *binprm = ARGUMENT(struct linux_binprm *, args, 2);
	struct task_struct *task = current_task();
	struct mm_struct *mm = READ(task, mm);
	__u32 pid = bpf_get_current_pid_tgid();
	struct wire_task record;

	if (settings.filter == WIRE_FILTER_MARKS && (marks_of(pid) & WIRE_MARK_AT_EXEC))
		update_marks(pid, 0, WIRE_MARK_FOLLOW | WIRE_MARK_SAMPLE);
	if (!is_followed(task))
		return 0;
	fill_task(&record, task, READ(task, real_parent), WIRE_EXEC, 0);

	__u64 arguments = READ(mm, arg_start);

	if (!send_program(&record, READ(binprm, filename), arguments,
			  READ(mm, arg_end) - arguments))
		return lose_event(record.header.space, false);
	report_range((__u64)task, 0, USER_END, SCAN_NO_GAPS | SCAN_PRIVATE);
	return 0;
}

static __always_inline int tell_rename(const __u64 *args)
{
	struct task_struct *task = ARGUMENT(struct task_struct *, args, 0);
	struct wire_task record;

	/* The rename inside exec is part of the EXEC. */
	if ((task == current_task() && BPF_CORE_READ_BITFIELD_PROBED(task, in_execve)) ||
	    (READ(task, flags) & PF_EXITING) || !is_followed(task))
		return 0;
	fill_task(&record, task, READ(task, real_parent), WIRE_COMM, 0);
	bpf_probe_read_kernel_str(record.comm, sizeof(record.comm), ARGUMENT(char *, args, 1));
	return send(&record, sizeof(record), false) ? 0 : lose_event(0, false);
}

static __always_inline int tell_exit(void)
{
	struct task_struct *task = current_task();
	struct wire_header header;

	if (!is_followed(task))
		return 0;
	fill_header(&header, task, WIRE_EXIT, 0);
	return send(&header, sizeof(header), false) ? 0 : lose_event(0, false);
}

HOOK("tp_btf/sched_process_fork", on_fork, tell_fork(args))
HOOK("tp_btf/sched_process_exec", on_exec, tell_exec(args))
HOOK("tp_btf/task_rename", on_rename, tell_rename(args))
HOOK("tp_btf/sched_process_exit", on_exit, tell_exit())
