#include "profile/task_list.h"

static bool is_listed(const struct task *task, const struct filter *filter)
{
	vec_for_each(thread, &task->threads)
		if (filter__selects_thread(filter, task->pid, thread->tid, thread->comm))
			return true;
	return task->time.samples || task->time.blocked_ns;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task *const *a = left, *const *b = right;

	return compare_u64((uint32_t)(*a)->pid, (uint32_t)(*b)->pid)
		       ?: compare_u64((*a)->id, (*b)->id);
}

struct task_list task_list__choose(const struct tasks *tasks, const struct filter *filter)
{
	struct task_list list = { 0 };
	const struct task *task;

	for (uint64_t id = 1; (task = tasks__get(tasks, id)); id++)
		if (is_listed(task, filter))
			vec_push(&list, task);
	vec_sort(&list, compare_tasks);
	return list;
}
