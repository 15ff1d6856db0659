#include "model/tasks.h"

#include "base/intern.h"
#include "base/u64map.h"

/* A fork copies every mapping, so a small file could otherwise describe any number of them. */
#define MAX_MAPPINGS (16 * MIB)
#define MAX_CHANGES 1000 /* of one task; more are only counted */

struct tasks {
	struct tasks_options options;
	enum counter_role roles[SOURCE_MAX_COUNTERS];
	uint64_t gaps_seen, latest_ns, births, mapping_count;
	struct model *model;
	struct u64map by_pid;
	/* With `keeps_past`. */
	VEC(struct task *) all;
	struct u64map by_tid; /* an index plus one, by a task's id and the tid */
	struct strings paths;
};

/* A task's path or command line, which its children share. */
struct shared_text {
	size_t users;
	char text[];
};

static struct shared_text *shared(const char *text)
{
	return (struct shared_text *)(text - offsetof(struct shared_text, text));
}

static void set_text(const char **field, const char *text)
{
	struct shared_text *copy = *text ? xmalloc(sizeof(*copy) + strlen(text) + 1) : NULL;

	if (copy) {
		copy->users = 1;
		memcpy(copy->text, text, strlen(text) + 1);
	}
	if (**field && !--shared(*field)->users)
		free(shared(*field));
	*field = copy ? copy->text : "";
}

static void share_text(const char **field, const char *text)
{
	set_text(field, "");
	if (*text)
		shared(text)->users++;
	*field = text;
}

static void task__free(struct task *task)
{
	set_text(&task->path, "");
	set_text(&task->cmdline, "");
	vec_free(&task->threads);
	vec_free(&task->changes);
	vec_free(&task->mappings);
	free(task);
}

static struct task *find_task(const struct tasks *tasks, int32_t pid)
{
	return u64map__get_pointer(&tasks->by_pid, (uint32_t)pid);
}

static struct task *add_task(struct tasks *tasks, int32_t pid)
{
	struct task *earlier = find_task(tasks, pid), *task = xmalloc(sizeof(*task));

	*task = (struct task){ ++tasks->births, .pid = pid, .path = "", .cmdline = "" };
	if (tasks->options.keeps_past)
		vec_push(&tasks->all, task);
	else if (earlier)
		task__free(earlier);
	u64map__set_pointer(&tasks->by_pid, (uint32_t)pid, task);
	return task;
}

static struct task_thread *get_thread(struct tasks *tasks, struct task *task, int32_t tid,
				      bool is_born)
{
	uint64_t key = task->id << 32 | (uint32_t)tid, found = u64map__get(&tasks->by_tid, key);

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
	struct strings *paths = &keeper->tasks->paths;

	keeper->tasks->mapping_count++;
	vec_push(
		&keeper->task->mappings,
		(struct task_mapping){
			mapping->start, mapping->end, mapping->offset,
			strings__text(paths, strings__add(paths, mapping->file->path, SIZE_MAX)) });
}

/* Saves what the model is about to forget. */
static void keep_mappings(const struct process *process, void *context)
{
	struct keeper keeper = { context, find_task(context, process->pid) };

	if (!keeper.task || keeper.task->ended || !keeper.tasks->options.keeps_past)
		return;
	keeper.task->complete &= !process->space->stale && !tasks__is_full(keeper.tasks);
	if (!tasks__is_full(keeper.tasks))
		space__for_each(&process->space->mappings, keep_mapping, &keeper);
}

static void end_task(struct tasks *tasks, struct task *task, uint64_t time_ns)
{
	const struct process *process = model__process(tasks->model, task->pid);

	if (task->ended)
		return;
	if (process)
		keep_mappings(process, tasks);
	task->ended = true;
	task->end_ns = time_ns;
}

static void exit_task(struct tasks *tasks, struct task *task, uint64_t time_ns)
{
	end_task(tasks, task, time_ns);
	vec_for_each(thread, &task->threads)
		thread->exited = true;
	task->exited = true;
}

static void forget_all(struct tasks *tasks)
{
	u64map_for_each(entry, &tasks->by_pid)
		if (!tasks->options.keeps_past)
			task__free(entry->pointer);
	u64map__clear(&tasks->by_pid);
	u64map__clear(&tasks->by_tid);
	model__free(tasks->model);
}

static void pass_gap(struct tasks *tasks)
{
	u64map_for_each(entry, &tasks->by_pid)
		end_task(tasks, entry->pointer, tasks->latest_ns);
	forget_all(tasks);
	tasks->model = model__new();
	tasks->gaps_seen = *tasks->options.gaps;
}

static bool starts_process(const struct event *event)
{
	return event->type == EVENT_FORK && !event->synthesized && event->pid == event->tid;
}

static struct task *task_for(struct tasks *tasks, const struct event *event)
{
	struct task *task = find_task(tasks, event->pid);
	bool announces = event->type == EVENT_FORK || event->type == EVENT_EXEC;

	/* A sample or a thread may come a little ahead of its process's FORK. */
	if (task && starts_process(event) && (task->announced || task->execs))
		exit_task(tasks, task, event->time_ns);
	/* An ended process is still sampled on its way out, but it cannot fork or exec. */
	if (task && !(task->ended && announces))
		return task;
	task = add_task(tasks, event->pid);
	task->complete = event->type == EVENT_FORK && event->synthesized;
	return task;
}

/* A new process runs its parent's program until it execs. */
static void on_fork(struct tasks *tasks, struct task *task, const struct event *event)
{
	const struct process *process = model__process(tasks->model, event->fork.ppid);
	const struct task *parent = find_task(tasks, event->fork.ppid);

	if (event->fork.ppid != event->pid)
		task->ppid = event->fork.ppid;
	if (event->pid != event->tid || task->announced)
		return;
	task->announced = true;
	task->forked = !event->synthesized;
	task->start_ns = task->forked ? event->time_ns : 0;
	if (!parent || parent->id >= task->id)
		return;
	task->parent = parent->id;
	if (!task->forked || !process)
		return;
	share_text(&task->path, parent->path);
	share_text(&task->cmdline, parent->cmdline);
	task->complete = parent->complete;
	if (tasks->options.keeps_past)
		tasks->mapping_count += process->space->mappings.count;
}

static void add_change(struct task *task, const struct event *event)
{
	struct task_change change = { event->time_ns, "", event->tid, event->type == EVENT_EXEC };

	snprintf(change.comm, COMM_SIZE, "%s", change.is_exec ? event->exec.comm : event->comm);
	if (task->changes.count < (event->tid == event->pid ? MAX_CHANGES : MAX_CHANGES / 2))
		vec_push(&task->changes, change);
	else
		task->omitted_changes++;
}

/* Before the model has the event. */
static void keep_past(struct tasks *tasks, struct task *task, const struct event *event)
{
	const struct process *process = model__process(tasks->model, event->pid);

	if (event->type == EVENT_EXEC) {
		for (const struct thread *it = process ? process->threads : NULL; it; it = it->next)
			get_thread(tasks, task, it->tid, false)->exited = true;
		get_thread(tasks, task, event->tid, false)->exited = false;
	}
	if (event->type == EVENT_EXIT)
		get_thread(tasks, task, event->tid, false)->exited = true;
	if ((event->type == EVENT_EXEC || event->type == EVENT_COMM) && !event->synthesized)
		add_change(task, event);
}

static void change_task(struct tasks *tasks, struct task *task, const struct event *event)
{
	const struct process *process = model__process(tasks->model, event->pid);

	if (event->type == EVENT_FORK) {
		on_fork(tasks, task, event);
	} else if (event->type == EVENT_EXEC) {
		set_text(&task->path, event->exec.path);
		set_text(&task->cmdline, "");
		task->complete = true;
		task->execs++;
	} else if (event->type == EVENT_CMDLINE) {
		set_text(&task->cmdline, event->cmdline);
	} else if (event->type == EVENT_EXIT &&
		   (process ? !process->threads->next && process->threads->tid == event->tid
			    : event->pid == event->tid)) {
		exit_task(tasks, task, event->time_ns);
		task->exit_seen = true;
	}
}

static void name_task(struct task *task, int32_t tid, const char *comm)
{
	if (!*comm || (tid != task->pid && task->comm[0]))
		return;
	snprintf(task->comm, COMM_SIZE, "%s", comm);
	task->has_leaders_comm = tid == task->pid;
	if (!task->changes.count)
		memcpy(task->first_comm, task->comm, COMM_SIZE);
}

static void follow_model(struct tasks *tasks, struct task *task, const struct event *event)
{
	bool is_mapping = event->type == EVENT_MMAP || event->type == EVENT_MUNMAP;
	struct event copy = *event;

	/* Only the path is needed, and a reference would keep the file's contents in memory. */
	if (event->type == EVENT_MMAP)
		copy.mmap.binary = NULL;
	if ((!task->ended || event->type == EVENT_EXIT) &&
	    (tasks->options.with_mappings || !is_mapping))
		model__apply(tasks->model, &copy);
	if (event->type > EVENT_COMM && (task->threads.count || !tasks->options.keeps_past))
		return;
	const struct thread *known = model__thread(tasks->model, event->tid);
	const char *comm = known && known->process->pid == event->pid ? known->comm : "";

	name_task(task, event->tid, comm);
	if (!tasks->options.keeps_past)
		return;
	struct task_thread *thread = get_thread(tasks, task, event->tid, event->type == EVENT_FORK);

	if (*comm)
		memcpy(thread->comm, comm, COMM_SIZE);
}

static void add_time(struct task_time *time, enum counter_role role, uint64_t period)
{
	time->samples += role != COUNTER_QUEUED && role != COUNTER_BLOCKED;
	time->running_ns += role == COUNTER_RUNNING ? period : 0;
	time->queued_ns += role == COUNTER_QUEUED ? period : 0;
	time->blocked_ns += role == COUNTER_BLOCKED ? period : 0;
}

static void count_sample(struct tasks *tasks, struct task *task, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	enum counter_role role = tasks->roles[sample->counter];

	if (!task->has_leaders_comm)
		name_task(task, event->tid, sample->comm);
	if (task->ended)
		task->end_ns = max_u64(task->end_ns, event->time_ns);
	add_time(&task->time, role, sample->period);
	if (!tasks->options.keeps_past)
		return;
	struct task_thread *thread = get_thread(tasks, task, event->tid, false);

	if (!thread->comm[0])
		snprintf(thread->comm, COMM_SIZE, "%s", sample->comm);
	add_time(&thread->time, role, sample->period);
}

const struct task *tasks__apply(struct tasks *tasks, const struct event *event)
{
	if (tasks->options.gaps && *tasks->options.gaps != tasks->gaps_seen)
		pass_gap(tasks);
	tasks->latest_ns = max_u64(tasks->latest_ns, event->time_ns);
	if (event->type == EVENT_LOST || event->type == EVENT_IDLE)
		return NULL;
	struct task *task = task_for(tasks, event);

	if (event->type == EVENT_SAMPLE) {
		count_sample(tasks, task, event);
		return task;
	}
	if (tasks->options.keeps_past)
		keep_past(tasks, task, event);
	change_task(tasks, task, event);
	follow_model(tasks, task, event);
	return task;
}

void tasks__sweep(struct tasks *tasks, uint64_t before_ns)
{
	VEC(struct task *) ended = { 0 };

	u64map_for_each(entry, &tasks->by_pid) {
		struct task *task = entry->pointer;

		if (task->ended && task->end_ns < before_ns)
			vec_push(&ended, task);
	}
	vec_for_each(task, &ended) {
		u64map__remove(&tasks->by_pid, (uint32_t)(*task)->pid);
		task__free(*task);
	}
	vec_free(&ended);
}

void tasks__finish(struct tasks *tasks)
{
	model__for_each_process(tasks->model, keep_mappings, tasks);
}

bool tasks__is_full(const struct tasks *tasks)
{
	return tasks->mapping_count > MAX_MAPPINGS;
}

const struct task *tasks__find(const struct tasks *tasks, int32_t pid)
{
	return find_task(tasks, pid);
}

const struct task *tasks__get(const struct tasks *tasks, uint64_t id)
{
	return id - 1 < tasks->all.count ? tasks->all.items[id - 1] : NULL;
}

const struct model *tasks__model(const struct tasks *tasks)
{
	return tasks->model;
}

struct tasks *tasks__new(struct tasks_options options)
{
	struct tasks *tasks = xcalloc(1, sizeof(*tasks));

	tasks->options = options;
	for (uint32_t i = 0; options.info && i < options.info->counter_count; i++)
		tasks->roles[i] = source_info__counter(options.info, i).role;
	tasks->model = model__new();
	return tasks;
}

void tasks__free(struct tasks *tasks)
{
	if (!tasks)
		return;
	forget_all(tasks);
	vec_for_each(task, &tasks->all)
		task__free(*task);
	vec_free(&tasks->all);
	strings__clear(&tasks->paths);
	free(tasks);
}
