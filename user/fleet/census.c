#include "fleet/census.h"

#include "base/idlist.h"
#include "base/u64map.h"

struct census {
	struct model *model;
	struct u64map cmdlines; /* by pid; the model does not keep them */
};

struct census *census__new(void)
{
	struct census *census = xcalloc(1, sizeof(*census));

	census->model = model__new();
	return census;
}

void census__free(struct census *census)
{
	if (!census)
		return;
	u64map_for_each(entry, &census->cmdlines)
		free(entry->pointer);
	u64map__clear(&census->cmdlines);
	model__free(census->model);
	free(census);
}

const struct model *census__model(const struct census *census)
{
	return census->model;
}

static char *cmdline_of(const struct census *census, int32_t pid)
{
	return u64map__get_pointer(&census->cmdlines, (uint32_t)pid);
}

static void set_cmdline(struct census *census, int32_t pid, const char *cmdline)
{
	AUTO(free) char *old = cmdline_of(census, pid);

	if (cmdline)
		u64map__set_pointer(&census->cmdlines, (uint32_t)pid, xstrdup(cmdline));
	else if (old)
		u64map__remove(&census->cmdlines, (uint32_t)pid);
}

void census__apply(struct census *census, const struct event *event)
{
	if (event->type == EVENT_SAMPLE)
		return;
	struct event copy = *event;

	/* Only the path is needed, and a reference would keep the file's contents in memory. */
	if (event->type == EVENT_MMAP)
		copy.mmap.binary = NULL;
	model__apply(census->model, &copy);
	if (event->type == EVENT_EXEC || !model__process(census->model, event->pid))
		set_cmdline(census, event->pid, NULL);
	else if (event->type == EVENT_CMDLINE)
		set_cmdline(census, event->pid, event->cmdline);
	else if (event->type == EVENT_FORK && !event->synthesized && event->pid == event->tid)
		set_cmdline(census, event->pid, cmdline_of(census, event->fork.ppid));
}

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

static void state_process(const struct census *census, const struct process *process,
			  struct statement *statement)
{
	const struct thread *first = model__thread(census->model, process->pid);
	const char *cmdline = cmdline_of(census, process->pid);

	if (!first || first->process != process)
		first = process->threads;
	statement->pid = process->pid;
	state_thread(statement, first, process->ppid);
	if (process->space->stale)
		state(statement, (struct event){ .type = EVENT_STALE });
	space__for_each(&process->space->mappings, state_mapping, statement);
	if (cmdline)
		state(statement, (struct event){ .type = EVENT_CMDLINE, .cmdline = cmdline });
	for (const struct thread *thread = process->threads; thread; thread = thread->next)
		if (thread != first)
			state_thread(statement, thread, process->pid);
}

static void list_process(const struct process *process, void *context)
{
	struct idlist *pids = context;

	vec_push(pids, process->pid);
}

int census__restate(const struct census *census, uint64_t time_ns, struct sink *sink)
{
	struct statement statement = { .sink = sink, .time_ns = time_ns };
	AUTO(idlist__release) struct idlist pids = { 0 };

	model__for_each_process(census->model, list_process, &pids);
	idlist__sort(&pids);
	vec_for_each(pid, &pids)
		state_process(census, model__process(census->model, (int32_t)*pid), &statement);
	return statement.err;
}
