#include "output/html_processes.h"

#define MAX_PROCESSES_WITH_UNSAMPLED 20000

static void put_time(struct json *json, const char *key, uint64_t time_ns, uint64_t start_ns)
{
	json__u64(json, key, time_ns - min_u64(time_ns, start_ns));
}

static void put_task(struct json *json, const struct task *task, uint64_t start_ns)
{
	const char *outside = task->pid == PID_OUTSIDE ? "[outside the pid namespace]" : NULL;

	json__open(json, NULL, '{');
	json__i64(json, "pid", task->pid);
	json__i64(json, "parent", (int64_t)task->parent - 1);
	json__string(json, "firstName", outside ?: task->first_comm);
	json__string(json, "name", outside ?: task->comm);
	json__string(json, "command", task__command(task));
	json__bool(json, "forked", task->forked);
	json__bool(json, "exited", task->exit_seen);
	put_time(json, "start", task->start_ns, start_ns);
	if (task->ended)
		put_time(json, "end", task->end_ns, start_ns);
	json__u64(json, "omitted", task->omitted_changes);
	json__open(json, "changes", '[');
	vec_for_each(change, &task->changes) {
		json__open(json, NULL, '{');
		put_time(json, "time", change->time_ns, start_ns);
		json__bool(json, "exec", change->is_exec);
		json__i64(json, "tid", change->tid);
		json__string(json, "name", change->comm);
		json__close(json, '}');
	}
	json__close(json, ']');
	json__close(json, '}');
}

void html_processes__write(struct json *json, const char *key, const struct tasks *tasks,
			   uint64_t start_ns, bool unsampled)
{
	uint64_t count = 0;

	while (tasks__get(tasks, count + 1))
		count++;
	AUTO(free) bool *is_shown = xcalloc(count + 1, sizeof(*is_shown));

	unsampled &= count <= MAX_PROCESSES_WITH_UNSAMPLED;
	for (uint64_t id = count; id; id--) {
		const struct task *task = tasks__get(tasks, id);

		is_shown[id] |=
			task->time.samples || (unsampled && (task->forked || task->changes.count));
		is_shown[task->parent] |= is_shown[id];
	}
	json__open(json, key, '[');
	for (uint64_t id = 1; id <= count; id++) {
		if (is_shown[id])
			put_task(json, tasks__get(tasks, id), start_ns);
		else
			json__null(json, NULL);
	}
	json__close(json, ']');
}
