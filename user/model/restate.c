#include "model/restate.h"

#include "base/idlist.h"

struct statement {
	struct sink *sink;
	uint64_t time_ns;
	int32_t pid, tid;
	int err;
};

static void state(struct statement *statement, struct event event)
{
	event.synthesized = true;
	event.time_ns = statement->time_ns;
	event.pid = statement->pid;
	event.tid = statement->tid;
	if (!statement->err)
		statement->err = statement->sink->event(statement->sink, &event);
}

static void state_thread(struct statement *statement, const struct thread *thread, int32_t parent)
{
	statement->tid = thread->tid;
	state(statement, (struct event){ .type = EVENT_FORK,
					 .fork = { parent, parent, thread->process->space->id } });
	if (thread->comm[0])
		state(statement, (struct event){ .type = EVENT_COMM, .comm = thread->comm });
}

static void state_mapping(const struct mapping *mapping, void *statement)
{
	state(statement, (struct event){ .type = EVENT_MMAP,
					 .mmap = { mapping->start, mapping->end, mapping->offset,
						   mapping->file->path } });
}

static void state_process(const struct tasks *tasks, const struct process *process,
			  struct statement *statement)
{
	const struct thread *first = model__thread(tasks__model(tasks), process->pid);
	const struct task *task = tasks__find(tasks, process->pid);

	if (!first || first->process != process)
		first = process->threads;
	statement->pid = process->pid;
	state_thread(statement, first, process->ppid);
	if (process->space->stale)
		state(statement, (struct event){ .type = EVENT_STALE });
	space__for_each(&process->space->mappings, state_mapping, statement);
	if (task && *task->cmdline)
		state(statement, (struct event){ .type = EVENT_CMDLINE, .cmdline = task->cmdline });
	for (const struct thread *thread = process->threads; thread; thread = thread->next)
		if (thread != first)
			state_thread(statement, thread, process->pid);
}

static void list_process(const struct process *process, void *context)
{
	struct idlist *pids = context;

	vec_push(pids, process->pid);
}

int tasks__restate(const struct tasks *tasks, uint64_t time_ns, struct sink *sink)
{
	struct statement statement = { .sink = sink, .time_ns = time_ns };
	AUTO(idlist__release) struct idlist pids = { 0 };

	model__for_each_process(tasks__model(tasks), list_process, &pids);
	idlist__sort(&pids);
	vec_for_each(pid, &pids)
		state_process(tasks, model__process(tasks__model(tasks), (int32_t)*pid),
			      &statement);
	return statement.err;
}
