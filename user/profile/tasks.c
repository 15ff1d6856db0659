#include "profile/tasks.h"

#include <errno.h>

#include "base/intern.h"
#include "base/log.h"
#include "base/u64map.h"

/* A fork copies every mapping, so a small file could otherwise describe any number of them. */
#define MAX_MAPPINGS (16 * MIB)

struct tasks {
	struct sink sink;
	bool with_mappings;
	const struct source_info *info;
	const uint64_t *gaps;
	uint64_t gaps_seen, mapping_count;
	struct model *model;
	struct strings texts;
	VEC(struct task) all;
	/* Indices plus one. They outlive an exit, for the samples that are taken on the way out. */
	struct u64map by_pid, by_tid;
	struct task_list list;
};

static const char *keep_text(struct tasks *tasks, const char *text)
{
	return strings__text(&tasks->texts, strings__add(&tasks->texts, text, strlen(text)));
}

static struct task *find_task(const struct tasks *tasks, int32_t pid)
{
	uint64_t found = u64map__get(&tasks->by_pid, (uint32_t)pid);

	return found ? &tasks->all.items[found - 1] : NULL;
}

static struct task *add_task(struct tasks *tasks, int32_t pid)
{
	vec_push(&tasks->all, (struct task){ .pid = pid, .path = "", .cmdline = "" });
	u64map__set(&tasks->by_pid, (uint32_t)pid, tasks->all.count);
	return &tasks->all.items[tasks->all.count - 1];
}

static struct task_thread *get_thread(struct tasks *tasks, struct task *task, int32_t tid,
				      bool is_born)
{
	uint64_t key = (uint64_t)(task - tasks->all.items) << 32 | (uint32_t)tid;
	uint64_t found = u64map__get(&tasks->by_tid, key);

	if (!found || (is_born && task->threads.items[found - 1].exited)) {
		vec_push(&task->threads, (struct task_thread){ .tid = tid });
		found = task->threads.count;
		u64map__set(&tasks->by_tid, key, found);
	}
	return &task->threads.items[found - 1];
}

struct keeper {
	struct tasks *tasks;
	struct task *task;
};

static void keep_mapping(const struct mapping *mapping, void *context)
{
	struct keeper *keeper = context;

	if (++keeper->tasks->mapping_count <= MAX_MAPPINGS)
		vec_push(&keeper->task->mappings,
			 (struct task_mapping){ mapping->start, mapping->end, mapping->offset,
						keep_text(keeper->tasks, mapping->file->path) });
	else
		keeper->task->complete = false;
}

/* Saves what the model is about to forget. */
static void close_process(const struct process *process, void *context)
{
	struct keeper keeper = { context, find_task(context, process->pid) };

	if (!keeper.task || keeper.task->exited)
		return;
	keeper.task->complete &= !process->space->stale;
	if (keeper.tasks->mapping_count <= MAX_MAPPINGS)
		space__for_each(&process->space->mappings, keep_mapping, &keeper);
	else
		keeper.task->complete = false;
}

static void end_threads(struct tasks *tasks, const struct process *process)
{
	struct task *task = find_task(tasks, process->pid);

	for (const struct thread *thread = process->threads; task && thread; thread = thread->next)
		get_thread(tasks, task, thread->tid, false)->exited = true;
}

static void end_process(struct tasks *tasks, const struct process *process)
{
	struct task *task = find_task(tasks, process->pid);

	close_process(process, tasks);
	if (!task)
		return;
	vec_for_each(thread, &task->threads)
		thread->exited = true;
	task->exited = true;
}

static void pass_gap(struct tasks *tasks)
{
	model__for_each_process(tasks->model, close_process, tasks);
	model__free(tasks->model);
	tasks->model = model__new();
	u64map__clear(&tasks->by_pid);
	u64map__clear(&tasks->by_tid);
	tasks->gaps_seen = *tasks->gaps;
}

/* A new process runs its parent's program until it execs. */
static struct task *start_process(struct tasks *tasks, const struct event *event)
{
	const struct process *earlier = model__process(tasks->model, event->pid);
	const struct process *process = model__process(tasks->model, event->fork.ppid);
	const struct task *found = process ? find_task(tasks, event->fork.ppid) : NULL;
	struct task parent = found ? *found : (struct task){ .path = "", .cmdline = "" };

	if (earlier)
		end_process(tasks, earlier);
	if (process)
		tasks->mapping_count += process->space->mappings.count;
	struct task *task = add_task(tasks, event->pid);

	task->path = parent.path;
	task->cmdline = parent.cmdline;
	task->complete = parent.complete;
	return task;
}

static struct task *task_for(struct tasks *tasks, const struct event *event)
{
	struct task *task = find_task(tasks, event->pid);
	bool announces = event->type == EVENT_FORK || event->type == EVENT_EXEC;

	if (event->type == EVENT_FORK && !event->synthesized && event->pid == event->tid)
		return start_process(tasks, event);
	if (task && !(task->exited && announces))
		return task;
	task = add_task(tasks, event->pid);
	task->complete = event->type == EVENT_FORK && event->synthesized;
	return task;
}

/* What needs the model as it was before the event. */
static void before_event(struct tasks *tasks, struct task *task, const struct event *event)
{
	const struct process *process = model__process(tasks->model, event->pid);

	if (event->type == EVENT_EXEC) {
		if (process)
			end_threads(tasks, process);
		get_thread(tasks, task, event->tid, false)->exited = false;
		task->path = keep_text(tasks, event->exec.path);
		task->cmdline = "";
		task->complete = true;
	} else if (event->type == EVENT_EXIT) {
		get_thread(tasks, task, event->tid, false)->exited = true;
		if (process && !process->threads->next && process->threads->tid == event->tid)
			end_process(tasks, process);
		task->exited |= !process && event->pid == event->tid;
	} else if (event->type == EVENT_CMDLINE) {
		task->cmdline = keep_text(tasks, event->cmdline);
	} else if (event->type == EVENT_FORK && event->fork.ppid != event->pid) {
		task->ppid = event->fork.ppid;
	}
}

static void follow_model(struct tasks *tasks, struct task *task, const struct event *event)
{
	bool is_mapping = event->type == EVENT_MMAP || event->type == EVENT_MUNMAP;

	if (!task->exited || event->type == EVENT_EXIT)
		if (tasks->with_mappings || !is_mapping)
			model__apply(tasks->model, event);
	if (event->type > EVENT_COMM && task->threads.count)
		return;
	const struct thread *known = model__thread(tasks->model, event->tid);
	struct task_thread *thread = get_thread(tasks, task, event->tid, event->type == EVENT_FORK);

	if (known && known->comm[0] && known->process->pid == event->pid)
		memcpy(thread->comm, known->comm, COMM_SIZE);
}

static void count_sample(struct tasks *tasks, struct task *task, const struct event *event)
{
	struct task_thread *thread = get_thread(tasks, task, event->tid, false);

	if (!thread->comm[0])
		snprintf(thread->comm, COMM_SIZE, "%s", event->sample.comm);
	if (tasks->info && source_info__is_off_cpu(tasks->info, event->sample.counter)) {
		thread->blocked_ns += event->sample.period;
		task->blocked_ns += event->sample.period;
		return;
	}
	thread->samples++;
	task->samples++;
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct tasks *tasks = container_of(sink, struct tasks, sink);

	if (*tasks->gaps != tasks->gaps_seen)
		pass_gap(tasks);
	if (event->type == EVENT_LOST || event->type == EVENT_IDLE)
		return 0;
	struct task *task = task_for(tasks, event);

	if (event->type == EVENT_SAMPLE) {
		count_sample(tasks, task, event);
		return 0;
	}
	before_event(tasks, task, event);
	follow_model(tasks, task, event);
	if (tasks->mapping_count > MAX_MAPPINGS)
		return log_fail(-EFBIG, "the recording has too many mappings to list; use --tasks");
	return 0;
}

struct tasks *tasks__new(bool with_mappings, const uint64_t *gaps)
{
	struct tasks *tasks = xcalloc(1, sizeof(*tasks));

	tasks->sink.event = on_event;
	tasks->with_mappings = with_mappings;
	tasks->gaps = gaps;
	tasks->model = model__new();
	return tasks;
}

void tasks__free(struct tasks *tasks)
{
	if (!tasks)
		return;
	vec_for_each(task, &tasks->all) {
		vec_free(&task->threads);
		vec_free(&task->mappings);
	}
	vec_free(&tasks->all);
	vec_free(&tasks->list);
	u64map__clear(&tasks->by_pid);
	u64map__clear(&tasks->by_tid);
	strings__clear(&tasks->texts);
	model__free(tasks->model);
	free(tasks);
}

void tasks__set_source(struct tasks *tasks, const struct source_info *info)
{
	tasks->info = info;
}

struct sink *tasks__sink(struct tasks *tasks)
{
	return &tasks->sink;
}

static bool is_listed(const struct task *task, const struct filter *filter)
{
	for (size_t i = 0; i < task->threads.count; i++) {
		const struct task_thread *thread = &task->threads.items[i];

		if (filter__selects_thread(filter, task->pid, thread->tid, thread->comm))
			return true;
	}
	return task->samples || task->blocked_ns;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task *const *a = left, *const *b = right;

	return compare_u64((uint32_t)(*a)->pid, (uint32_t)(*b)->pid)
		       ?: compare_u64((uintptr_t)*a, (uintptr_t)*b);
}

const struct task_list *tasks__finish(struct tasks *tasks, const struct filter *filter)
{
	pass_gap(tasks);
	vec_for_each(task, &tasks->all)
		if (is_listed(task, filter))
			vec_push(&tasks->list, task);
	vec_sort(&tasks->list, compare_tasks);
	return &tasks->list;
}

const char *task__comm(const struct task *task)
{
	const char *comm = "";

	for (size_t i = 0; i < task->threads.count; i++) {
		const struct task_thread *thread = &task->threads.items[i];

		if (thread->comm[0] && thread->tid == task->pid)
			return thread->comm;
		if (!*comm)
			comm = thread->comm;
	}
	return comm;
}
