#include "model/model.h"

#include <stdlib.h>
#include <string.h>

#include "base/u64map.h"

struct model {
	struct u64map threads, processes;
	struct u64map spaces; /* those that have an id */
	size_t space_count;
};

static struct thread *find_thread(const struct model *model, int32_t tid)
{
	return u64map__get_pointer(&model->threads, (uint32_t)tid);
}

static struct process *find_process(const struct model *model, int32_t pid)
{
	return u64map__get_pointer(&model->processes, (uint32_t)pid);
}

static struct address_space *find_space(const struct model *model, uint64_t id)
{
	return id ? u64map__get_pointer(&model->spaces, id) : NULL;
}

/* A reference to the space with this id, which starts as a copy of `parent` if it is new. */
static struct address_space *get_space(struct model *model, uint64_t id,
				       const struct address_space *parent)
{
	struct address_space *space = find_space(model, id);

	if (!space) {
		space = xcalloc(1, sizeof(*space));
		space->id = id;
		if (parent) {
			space__copy(&space->mappings, &parent->mappings);
			space->stale = parent->stale;
		}
		if (id)
			u64map__set_pointer(&model->spaces, id, space);
		model->space_count++;
	}
	space->users++;
	return space;
}

static void put_space(struct model *model, struct address_space *space)
{
	if (!space || --space->users)
		return;
	if (space->id)
		u64map__remove(&model->spaces, space->id);
	space__clear(&space->mappings);
	free(space);
	model->space_count--;
}

static void set_space(struct model *model, struct process *process, struct address_space *space)
{
	put_space(model, process->space);
	process->space = space;
}

static void remove_thread(struct model *model, struct thread *thread)
{
	struct process *process = thread->process;

	if (thread->next)
		thread->next->previous = thread->previous;
	if (thread->previous)
		thread->previous->next = thread->next;
	else
		process->threads = thread->next;
	u64map__remove(&model->threads, (uint32_t)thread->tid);
	free(thread);
	if (process->threads)
		return;
	u64map__remove(&model->processes, (uint32_t)process->pid);
	put_space(model, process->space);
	free(process);
}

/* Removes a process's threads, and with them the process unless one is spared. */
static void remove_threads(struct model *model, struct process *process,
			   const struct thread *spared)
{
	for (struct thread *thread = process->threads, *next; thread; thread = next) {
		next = thread->next;
		if (thread != spared)
			remove_thread(model, thread);
	}
}

/* The event's thread. It is made, and its process too, if no FORK has announced it. */
static struct thread *get_thread(struct model *model, const struct event *event)
{
	struct thread *thread = find_thread(model, event->tid);

	if (thread && thread->process->pid == event->pid)
		return thread;
	if (thread)
		remove_thread(model, thread);
	struct process *process = find_process(model, event->pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = event->pid;
		process->space = get_space(model, 0, NULL);
		u64map__set_pointer(&model->processes, (uint32_t)event->pid, process);
	}
	thread = xcalloc(1, sizeof(*thread));
	*thread =
		(struct thread){ .tid = event->tid, .process = process, .next = process->threads };
	if (thread->next)
		thread->next->previous = thread;
	process->threads = thread;
	u64map__set_pointer(&model->threads, (uint32_t)event->tid, thread);
	return thread;
}

/* The event's address space. A leader that has left is not brought back to carry it. */
static struct address_space *space_of(struct model *model, const struct event *event)
{
	struct process *process = find_process(model, event->pid);

	return (process ?: get_thread(model, event)->process)->space;
}

static void set_comm(struct thread *thread, const char *comm)
{
	snprintf(thread->comm, sizeof(thread->comm), "%s", comm);
}

/* A state that was found adds to what is known, so the order of such events does not matter. */
static void apply_found_thread(struct model *model, const struct event *event)
{
	struct process *process = get_thread(model, event)->process;
	uint64_t id = event->fork.space;

	if (event->fork.ppid != event->pid)
		process->ppid = event->fork.ppid;
	if (id && id != process->space->id)
		set_space(model, process,
			  get_space(model, id, process->space->id ? NULL : process->space));
}

static void apply_fork(struct model *model, const struct event *event)
{
	const struct thread *parent = find_thread(model, event->fork.ptid);
	const struct process *parent_process = find_process(model, event->fork.ppid);
	char comm[COMM_SIZE] = "";

	if (parent && parent->process == parent_process)
		memcpy(comm, parent->comm, sizeof(comm));
	if (event->pid != event->tid) {
		apply_found_thread(model, event);
	} else {
		struct address_space *space = get_space(
			model, event->fork.space, parent_process ? parent_process->space : NULL);
		struct process *process = find_process(model, event->pid);

		/* The pid has been reused, and the earlier owner's exit was never seen. */
		if (process)
			remove_threads(model, process, NULL);
		process = get_thread(model, event)->process;
		process->ppid = event->fork.ppid;
		set_space(model, process, space);
	}
	set_comm(get_thread(model, event), comm);
}

static void apply_exec(struct model *model, const struct event *event)
{
	struct thread *thread = get_thread(model, event);

	set_space(model, thread->process, get_space(model, event->exec.space, NULL));
	thread->process->space->exec_ns = event->time_ns;
	set_comm(thread, event->exec.comm);
	remove_threads(model, thread->process, thread);
}

static void apply_exit(struct model *model, const struct event *event)
{
	struct thread *thread = find_thread(model, event->tid);

	if (thread && thread->process->pid == event->pid)
		remove_thread(model, thread);
}

static void apply_staleness(struct address_space *space, bool stale)
{
	if (stale)
		space__clear(&space->mappings);
	space->stale = stale;
}

void model__apply(struct model *model, const struct event *event)
{
	switch (event->type) {
	case EVENT_FORK:
		if (event->synthesized)
			apply_found_thread(model, event);
		else
			apply_fork(model, event);
		break;
	case EVENT_EXEC:
		apply_exec(model, event);
		break;
	case EVENT_COMM:
		set_comm(get_thread(model, event), event->comm);
		break;
	case EVENT_MMAP:
		space__map(&space_of(model, event)->mappings, &event->mmap);
		break;
	case EVENT_MUNMAP:
		space__unmap(&space_of(model, event)->mappings, event->mmap.start, event->mmap.end);
		break;
	case EVENT_EXIT:
		apply_exit(model, event);
		break;
	case EVENT_STALE:
	case EVENT_SYNCED:
		apply_staleness(space_of(model, event), event->type == EVENT_STALE);
		break;
	default:
		break;
	}
}

struct model *model__new(void)
{
	return xcalloc(1, sizeof(struct model));
}

void model__free(struct model *model)
{
	if (!model)
		return;
	u64map_for_each(entry, &model->threads)
		free(entry->pointer);
	u64map_for_each(entry, &model->processes) {
		put_space(model, ((struct process *)entry->pointer)->space);
		free(entry->pointer);
	}
	u64map__clear(&model->threads);
	u64map__clear(&model->processes);
	u64map__clear(&model->spaces);
	free(model);
}

const struct thread *model__thread(const struct model *model, int32_t tid)
{
	return find_thread(model, tid);
}

const struct process *model__process(const struct model *model, int32_t pid)
{
	return find_process(model, pid);
}

const struct address_space *model__space(const struct model *model, uint64_t id)
{
	return find_space(model, id);
}

struct model_counts model__counts(const struct model *model)
{
	return (struct model_counts){ model->threads.count, model->processes.count,
				      model->space_count };
}

void model__for_each_process(const struct model *model,
			     void (*visit)(const struct process *process, void *context),
			     void *context)
{
	u64map_for_each(entry, &model->processes)
		visit(entry->pointer, context);
}
