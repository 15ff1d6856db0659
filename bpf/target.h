/* Which tasks are followed and which are sampled. Nothing about any other leaves the kernel. */
#pragma once

#include "stream.h"

/* A byte for every possible pid. Each fork rewrites the child's, so nothing is ever deleted. */
struct mark_table {
	__u8 of[WIRE_PID_LIMIT / 64];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 64);
	__type(key, __u32);
	__type(value, struct mark_table);
} marks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__uint(max_entries, WIRE_TARGET_CGROUPS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} target_cgroups SEC(".maps");

/* The first empty slot gives an error, and ends the search. */
__noinline int is_under_target_cgroup(void)
{
	for (__u32 i = 0; i < WIRE_TARGET_CGROUPS; i++) {
		long answer = bpf_current_task_under_cgroup(&target_cgroups, i);

		if (answer)
			return answer == 1;
	}
	return 0;
}

/* Keeps the marks in `keep`, adds those in `add`, and returns the result. */
__noinline int update_marks(__u32 kernel_pid, __u32 keep, __u32 add)
{
	__u32 key = kernel_pid / sizeof(struct mark_table);
	struct mark_table *table = bpf_map_lookup_elem(&marks, &key);

	if (!table)
		return 0;
	__u8 *mark = &table->of[kernel_pid % sizeof(struct mark_table)];
	__u8 old = *mark, new = (old & keep) | add;

	if (new != old)
		*mark = new;
	return new;
}

static __always_inline __u32 marks_of(__u32 kernel_pid)
{
	return update_marks(kernel_pid, ~0U, 0);
}

/*
 * Whether the current thread is in the target's cgroup, or is its user's. A process that was once
 * seen to be is followed for good, since it may leave and come back.
 */
static __always_inline bool current_is_member(void)
{
	bool is_member = false;

	if (settings.filter == WIRE_FILTER_CGROUP)
		is_member = is_under_target_cgroup();
	else if (settings.filter == WIRE_FILTER_USER)
		is_member = (__u32)bpf_get_current_uid_gid() == settings.uid;
	if (is_member)
		update_marks(bpf_get_current_pid_tgid() >> 32, ~0U, WIRE_MARK_FOLLOW);
	return is_member;
}

static __always_inline bool is_followed(const struct task_struct *task)
{
	if (own_pid_level && local_tid((__u64)task) == WIRE_PID_OUTSIDE)
		return false;
	return settings.filter == WIRE_FILTER_NONE ||
	       (marks_of(READ(task, tgid)) & WIRE_MARK_FOLLOW) ||
	       (task == current_task() && current_is_member());
}

static __always_inline bool current_is_sampled(void)
{
	__u64 ids = bpf_get_current_pid_tgid();

	if (settings.filter == WIRE_FILTER_MARKS)
		return (marks_of(ids >> 32) & WIRE_MARK_SAMPLE) ||
		       (marks_of(ids) & WIRE_MARK_THREAD);
	return settings.filter == WIRE_FILTER_NONE || current_is_member();
}

/* Call this in the parent. */
static __always_inline void inherit_marks(const struct task_struct *parent,
					  const struct task_struct *child)
{
	if (settings.filter == WIRE_FILTER_NONE)
		return;
	bool is_member = current_is_member();
	__u32 parent_pid = READ(parent, tgid), inherited = 0;

	if (READ(child, tgid) != (int)parent_pid) {
		inherited = marks_of(parent_pid) &
			    (WIRE_MARK_FOLLOW | (settings.skips_children ? 0 : WIRE_MARK_SAMPLE));
		/* A child may be born into the cgroup, whatever its parent's is. */
		bool may_be_sampled = settings.filter == WIRE_FILTER_MARKS
					      ? inherited & WIRE_MARK_SAMPLE
					      : is_member || settings.filter == WIRE_FILTER_CGROUP;

		/* Any other matters only if it can change its parent's mappings. */
		if (!may_be_sampled && READ(child, mm) != READ(parent, mm))
			inherited = 0;
	}
	update_marks(READ(child, pid), 0, inherited);
}
