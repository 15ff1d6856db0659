#include "capture/tracker.h"

#include "base/u64map.h"
#include "capture/locate.h"

/* How long a snapshot gets to start, and then to end, before it is asked for again. */
#define START_PATIENCE_NS (250 * NS_PER_MS)
#define END_PATIENCE_NS (2 * NS_PER_SEC)

/* What is known about an address space beyond its mappings. */
struct space_note {
	uint32_t epoch;
	bool complete;
	bool reading; /* a snapshot has started, and nothing was lost since */
	uint64_t retry_ns;
};

struct tracker {
	struct tracker_hooks *hooks;
	struct model *model;
	struct u64map notes;
	struct space_note no_space; /* a kernel thread's */
	uint64_t distrust_until_ns;
	int error;
};

void tracker__emit(struct tracker *tracker, const struct event *event)
{
	model__apply(tracker->model, event);
	if (!tracker->error)
		tracker->error = tracker->hooks->sink->event(tracker->hooks->sink, event);
}

static struct event event_from(const struct wire_header *header, enum event_type type)
{
	return (struct event){ .type = type,
			       .synthesized = header->flags & WIRE_FOUND,
			       .pid = header->pid,
			       .tid = header->tid,
			       .time_ns = header->time_ns };
}

static void emit_plain(struct tracker *tracker, const struct wire_header *header,
		       enum event_type type)
{
	struct event event = event_from(header, type);

	tracker__emit(tracker, &event);
}

static void emit_comm(struct tracker *tracker, const struct wire_header *header, const char *comm,
		      bool synthesized)
{
	struct event event = event_from(header, EVENT_COMM);

	event.synthesized = synthesized;
	event.comm = comm;
	tracker__emit(tracker, &event);
}

static void emit_fork(struct tracker *tracker, const struct wire_header *header, int32_t ppid,
		      int32_t ptid, bool synthesized)
{
	struct event event = event_from(header, EVENT_FORK);

	event.synthesized = synthesized;
	event.fork = (struct fork_event){ .ppid = ppid, .ptid = ptid, .space = header->space };
	tracker__emit(tracker, &event);
}

static void drop_dead_notes(struct tracker *tracker)
{
	struct u64map old = tracker->notes;

	tracker->notes = (struct u64map){ 0 };
	u64map_for_each(entry, &old) {
		if (model__space(tracker->model, entry->key))
			u64map__set_pointer(&tracker->notes, entry->key, entry->pointer);
		else
			free(entry->pointer);
	}
	u64map__clear(&old);
}

/* Call before the event that brings the space into the model: a space that is new starts afresh. */
static struct space_note *note_of(struct tracker *tracker, const struct wire_header *header)
{
	if (!header->space) {
		tracker->no_space = (struct space_note){ .epoch = header->epoch, .complete = true };
		return &tracker->no_space;
	}
	struct space_note *note = u64map__get_pointer(&tracker->notes, header->space);

	if (note && model__space(tracker->model, header->space))
		return note;
	if (!note) {
		if (tracker->notes.count > 2 * model__counts(tracker->model).spaces + 1024)
			drop_dead_notes(tracker);
		note = xmalloc(sizeof(*note));
		u64map__set_pointer(&tracker->notes, header->space, note);
	}
	*note = (struct space_note){ .epoch = header->epoch };
	return note;
}

static bool knows_space(const struct tracker *tracker, const struct wire_header *header)
{
	const struct process *process = model__process(tracker->model, header->pid);

	return process && (!header->space || process->space->id == header->space);
}

static bool knows_thread(const struct tracker *tracker, const struct wire_header *header)
{
	const struct thread *thread = model__thread(tracker->model, header->tid);

	return thread && thread->process->pid == header->pid;
}

static bool is_distrusted(const struct tracker *tracker, const struct wire_header *header)
{
	return header->time_ns <= tracker->distrust_until_ns;
}

static void check_epoch(struct tracker *tracker, const struct wire_header *header,
			struct space_note *note)
{
	if ((int32_t)(header->epoch - note->epoch) > 0) {
		/* A snapshot that is asked for and has not started will still do. */
		*note = (struct space_note){ .epoch = header->epoch,
					     .retry_ns = note->reading || note->complete
								 ? 0
								 : note->retry_ns };
		emit_plain(tracker, header, EVENT_STALE);
	}
	if ((header->flags & WIRE_SNAPSHOT_START) && !is_distrusted(tracker, header)) {
		note->reading = true;
		note->retry_ns = header->time_ns + END_PATIENCE_NS;
	}
	if (!note->complete && header->time_ns >= note->retry_ns) {
		note->retry_ns = header->time_ns + START_PATIENCE_NS;
		tracker->hooks->read_again(tracker->hooks, header->pid);
	}
}

/* Makes the model agree with a record's header. `task` gives the parent, if the record does. */
static struct space_note *admit(struct tracker *tracker, const struct wire_header *header,
				const struct wire_task *task)
{
	struct space_note *note = note_of(tracker, header);

	if (!knows_space(tracker, header) || !knows_thread(tracker, header)) {
		const struct process *process = model__process(tracker->model, header->pid);
		int32_t ppid = process ? process->ppid : 0;

		if (task)
			emit_fork(tracker, header, task->ppid, task->ptid, true);
		else
			emit_fork(tracker, header, ppid, ppid, true);
	}
	check_epoch(tracker, header, note);
	return note;
}

static void correct_comm(struct tracker *tracker, const struct wire_header *header,
			 const char *comm)
{
	if (strcmp(model__thread(tracker->model, header->tid)->comm, comm))
		emit_comm(tracker, header, comm, true);
}

static void on_found_thread(struct tracker *tracker, const struct wire_task *task)
{
	const struct process *process = model__process(tracker->model, task->header.pid);

	/* Space numbers rise, so this was read just before an exec that has been told already. */
	if (process && process->space->id > task->header.space)
		return;
	admit(tracker, &task->header, task);
	correct_comm(tracker, &task->header, task->comm);
}

static void on_fork(struct tracker *tracker, const struct wire_task *task)
{
	const struct wire_header *header = &task->header;
	struct wire_header parent = { .time_ns = header->time_ns,
				      .space = task->parent_space,
				      .epoch = task->parent_epoch,
				      .pid = task->ppid,
				      .tid = task->ptid };
	bool copy_is_complete =
		parent.pid != PID_OUTSIDE && admit(tracker, &parent, NULL)->complete;
	struct space_note *note = note_of(tracker, header);

	if (header->space && header->space != parent.space)
		note->complete = copy_is_complete;
	emit_fork(tracker, header, task->ppid, task->ptid, false);
	correct_comm(tracker, header, task->comm);
	check_epoch(tracker, header, note);
}

/* The arguments follow the path, each with a NUL. */
static void emit_cmdline(struct tracker *tracker, const struct wire_program *program, size_t size)
{
	size_t skipped = strlen(program->text) + 1, length = size - sizeof(*program) - skipped;
	struct event event = event_from(&program->task.header, EVENT_CMDLINE);
	char line[WIRE_CMDLINE_MAX + 1];

	memcpy(line, program->text + skipped, length);
	while (length && !line[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		line[i] = line[i] ?: ' ';
	line[length] = '\0';
	event.cmdline = line;
	if (length)
		tracker__emit(tracker, &event);
}

static const struct space *mappings_of(const struct tracker *tracker, int32_t pid)
{
	return &model__process(tracker->model, pid)->space->mappings;
}

/* The kernel cannot know whether the range held code. Only the parts that did become events. */
static void on_munmap(struct tracker *tracker, const struct wire_range *range)
{
	const struct space *space = mappings_of(tracker, range->header.pid);
	struct event event = event_from(&range->header, EVENT_MUNMAP);

	for (const struct mapping *old; (old = space__overlap(space, range->start, range->end));) {
		event.mmap.start = max_u64(old->start, range->start);
		event.mmap.end = min_u64(old->end, range->end);
		tracker__emit(tracker, &event);
	}
}

static void on_exec_record(struct tracker *tracker, const struct wire_program *program, size_t size)
{
	const struct wire_task *task = &program->task;
	struct space_note *note = note_of(tracker, &task->header);
	struct event event = event_from(&task->header, EVENT_EXEC);

	*note = (struct space_note){ .epoch = task->header.epoch, .complete = true };
	if (!model__process(tracker->model, event.pid))
		emit_fork(tracker, &task->header, task->ppid, task->ptid, true);
	/* A snapshot may have seen the new image early, and consumers empty a space at its EXEC. */
	if (knows_space(tracker, &task->header))
		on_munmap(tracker, &(struct wire_range){ task->header, 0, UINT64_MAX });
	event.exec = (struct exec_event){ task->comm, program->text, task->header.space };
	tracker__emit(tracker, &event);
	emit_cmdline(tracker, program, size);
	if (is_distrusted(tracker, &task->header)) {
		note->complete = false;
		emit_plain(tracker, &task->header, EVENT_STALE);
	}
}

/* The note of the space that a mapping record is about; NULL if the record is out of date. */
static struct space_note *admit_change(struct tracker *tracker, const struct wire_header *header)
{
	struct space_note *note;

	if (!(header->flags & WIRE_FOUND)) {
		note = admit(tracker, header, NULL);
	} else if (knows_space(tracker, header)) {
		note = note_of(tracker, header);
		check_epoch(tracker, header, note);
	} else {
		return NULL;
	}
	return note->epoch == header->epoch && !is_distrusted(tracker, header) ? note : NULL;
}

/* Records tell states, so many say what is known already. */
static void emit_mmap(struct tracker *tracker, const struct wire_header *header,
		      const struct mmap_event *mmap)
{
	const struct mapping *old = space__find(mappings_of(tracker, header->pid), mmap->start);
	struct event event = event_from(header, EVENT_MMAP);

	if (old && old->end >= mmap->end && old->file->binary == mmap->binary &&
	    !strcmp(old->file->path, mmap->path) &&
	    (!mmap->binary || old->offset + (mmap->start - old->start) == mmap->offset))
		return;
	event.mmap = *mmap;
	tracker__emit(tracker, &event);
}

static void on_mmap(struct tracker *tracker, const struct wire_mmap *record, size_t size,
		    struct binary *binary)
{
	struct mmap_path path;

	mmap_path__decode(&path, record, size);
	bool anonymous = !strcmp(path.text, "//anon");

	emit_mmap(tracker, &record->range.header,
		  &(struct mmap_event){ .start = record->range.start,
					.end = record->range.end,
					.offset = anonymous ? 0 : record->offset,
					.path = path.text,
					.binary = anonymous ? NULL : binary });
}

static void on_snapshot_end(struct tracker *tracker, const struct wire_program *program,
			    size_t size, struct space_note *note)
{
	const struct wire_header *header = &program->task.header;

	if (!note->reading)
		return;
	if (header->flags & WIRE_HAS_VSYSCALL)
		emit_mmap(tracker, header,
			  &(struct mmap_event){ .start = VSYSCALL_START,
						.end = VSYSCALL_START + WIRE_PAGE_SIZE,
						.path = "[vsyscall]" });
	emit_cmdline(tracker, program, size);
	note->complete = true;
	note->reading = false;
	if (model__process(tracker->model, header->pid)->space->stale)
		emit_plain(tracker, header, EVENT_SYNCED);
}

static void on_change(struct tracker *tracker, const struct wire_header *header, size_t size,
		      struct binary *binary)
{
	struct space_note *note = admit_change(tracker, header);

	if (note && header->kind == WIRE_MMAP)
		on_mmap(tracker, (const void *)header, size, binary);
	else if (note && header->kind == WIRE_MUNMAP)
		on_munmap(tracker, (const void *)header);
	else if (note && header->kind == WIRE_SNAPSHOT_END)
		on_snapshot_end(tracker, (const void *)header, size, note);
}

void tracker__record(struct tracker *tracker, const struct wire_header *header, size_t size,
		     struct binary *binary)
{
	const struct wire_task *task = (const void *)header;

	/* A thread that has been reaped while a query read it has no id any more. */
	if (header->pid == PID_OUTSIDE || header->tid == PID_OUTSIDE)
		return;
	switch (header->kind) {
	case WIRE_FORK:
		(header->flags & WIRE_FOUND ? on_found_thread : on_fork)(tracker, task);
		break;
	case WIRE_EXEC:
		on_exec_record(tracker, (const void *)header, size);
		break;
	case WIRE_COMM:
		/* Another thread may rename one that is between two images. */
		if (!knows_thread(tracker, header))
			admit(tracker, header, task);
		emit_comm(tracker, header, task->comm, false);
		break;
	case WIRE_EXIT:
		if (knows_thread(tracker, header))
			emit_plain(tracker, header, EVENT_EXIT);
		break;
	default:
		on_change(tracker, header, size, binary);
	}
}

const struct space *tracker__space(struct tracker *tracker, const struct wire_sample *sample,
				   bool *complete)
{
	const struct wire_header *header = &sample->header;
	bool known = knows_space(tracker, header) && knows_thread(tracker, header);

	*complete = admit(tracker, header, NULL)->complete;
	if (!known)
		correct_comm(tracker, header, sample->comm);
	return mappings_of(tracker, header->pid);
}

struct distrust {
	struct tracker *tracker;
	uint64_t since_ns;
};

static void distrust_process(const struct process *process, void *context)
{
	const struct distrust *distrust = context;
	struct space_note *note =
		u64map__get_pointer(&distrust->tracker->notes, process->space->id);

	if (!note)
		return;
	*note = (struct space_note){ .epoch = note->epoch };
	emit_plain(distrust->tracker,
		   &(struct wire_header){ .time_ns = distrust->since_ns,
					  .pid = process->pid,
					  .tid = process->pid },
		   EVENT_STALE);
}

void tracker__distrust(struct tracker *tracker, uint64_t since_ns, uint64_t until_ns)
{
	if (until_ns <= tracker->distrust_until_ns)
		return;
	tracker->distrust_until_ns = until_ns;
	model__for_each_process(tracker->model, distrust_process,
				&(struct distrust){ tracker, since_ns });
}

struct tracker *tracker__new(struct tracker_hooks *hooks)
{
	struct tracker *tracker = xcalloc(1, sizeof(*tracker));

	tracker->hooks = hooks;
	tracker->model = model__new();
	return tracker;
}

void tracker__free(struct tracker *tracker)
{
	if (!tracker)
		return;
	u64map_for_each(entry, &tracker->notes)
		free(entry->pointer);
	u64map__clear(&tracker->notes);
	model__free(tracker->model);
	free(tracker);
}

int tracker__error(const struct tracker *tracker)
{
	return tracker->error;
}

const struct model *tracker__model(const struct tracker *tracker)
{
	return tracker->model;
}
