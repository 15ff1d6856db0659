/* The processes that `report --tasks` lists. */
#pragma once

#include "model/tasks.h"
#include "profile/filter.h"

struct task_list {
	const struct task **items;
	size_t count, capacity;
};

/*
 * The tasks that have samples or that `filter` selects, by pid and then by age. Free the list with
 * vec_free.
 */
struct task_list task_list__choose(const struct tasks *tasks, const struct filter *filter);
