/*
 * perf's records differ from our events in three ways. An exec is a COMM with a flag, and its path
 * comes only with the next mapping, so the EXEC waits for that. A thread is still sampled after its
 * EXIT, so our own model hears of an exit late. And what perf read from /proc looks like what it
 * saw happen, except that it has no time: as synthesized events, those may come in any order.
 */
#include "perfdata/life.h"

#include "base/idlist.h"

#define LATE_EXITS 1024
#define MAX_MAPPINGS (16 * MIB)
#define COPIES_PER_RECORD 1024

/* What we keep of a process beside the model. */
struct notes {
	bool has_anonymous_code;
	bool in_exec;
	bool exec_waits;
	struct event exec;
	char comm[COMM_SIZE];
};

struct life {
	struct binaries *binaries;
	struct sink *sink;
	struct model *model;
	struct u64map notes; /* by pid */
	bool sampled, had_gap;

	struct event exits[LATE_EXITS];
	uint64_t exit_count;
	struct u64map exit_by_tid; /* its number, from 1 */

	uint64_t records, copied, copied_at_count, mapping_count;

	bool recent_is_valid;
	int32_t recent_pid, recent_tid;
	struct sampled_thread recent;
	char spare_comm[COMM_SIZE];
	bool spare_in_exec;
};

static struct notes *notes_of(struct life *life, int32_t pid)
{
	struct notes *notes = u64map__get_pointer(&life->notes, (uint32_t)pid);

	if (!notes)
		u64map__set_pointer(&life->notes, (uint32_t)pid,
				    notes = xcalloc(1, sizeof(*notes)));
	return notes;
}

static void announce_exec(struct life *life, int32_t pid, const char *path)
{
	struct notes *notes = u64map__get_pointer(&life->notes, (uint32_t)pid);

	if (!notes || !notes->exec_waits)
		return;
	notes->exec_waits = false;
	notes->exec.exec = (struct exec_event){ .comm = notes->comm, .path = path };
	life->sink->event(life->sink, &notes->exec);
}

static void settle_exit(struct life *life, int32_t tid)
{
	uint64_t number = u64map__get(&life->exit_by_tid, (uint32_t)tid);

	if (!number)
		return;
	const struct event *exit = &life->exits[(number - 1) % LATE_EXITS];

	u64map__remove(&life->exit_by_tid, (uint32_t)tid);
	model__apply(life->model, exit);
	if (model__process(life->model, exit->pid))
		return;
	announce_exec(life, exit->pid, "");
	free(u64map__get_pointer(&life->notes, (uint32_t)exit->pid));
	u64map__remove(&life->notes, (uint32_t)exit->pid);
}

static void postpone_exit(struct life *life, const struct event *event)
{
	struct event *slot = &life->exits[life->exit_count++ % LATE_EXITS];

	if (u64map__get(&life->exit_by_tid, (uint32_t)slot->tid) + LATE_EXITS == life->exit_count)
		settle_exit(life, slot->tid);
	*slot = *event;
	u64map__set(&life->exit_by_tid, (uint32_t)event->tid, life->exit_count);
}

static void emit(struct life *life, const struct event *event)
{
	announce_exec(life, event->pid, "");
	if (event->type == EVENT_EXIT)
		postpone_exit(life, event);
	else
		model__apply(life->model, event);
	life->sink->event(life->sink, event);
}

static struct event start_event(struct life *life, const struct perf_record *record,
				uint64_t now_ns)
{
	life->records++;
	life->recent_is_valid = false;
	return (struct event){ .time_ns = record->time_ns ?: now_ns,
			       .synthesized = !record->time_ns && !life->sampled };
}

static void take_exec(struct life *life, struct event *event, const char *comm)
{
	announce_exec(life, event->pid, "");
	/* A thread that execs takes over the id of its leader, whose exit has just been recorded.
	 */
	u64map__remove(&life->exit_by_tid, (uint32_t)event->tid);
	event->type = EVENT_EXEC;
	event->synthesized = false;
	event->exec = (struct exec_event){ .comm = comm, .path = "" };
	model__apply(life->model, event);
	struct notes *notes = notes_of(life, event->pid);

	*notes = (struct notes){ .in_exec = true, .exec_waits = true, *event };
	snprintf(notes->comm, sizeof(notes->comm), "%s", comm);
}

static bool take_comm(struct life *life, struct event *event, uint16_t misc, struct cursor *c)
{
	event->pid = cursor__u32(c);
	event->tid = cursor__u32(c);
	const char *comm = cursor__string(c);

	if (c->overrun)
		return false;
	if (misc & PERF_RECORD_MISC_COMM_EXEC) {
		take_exec(life, event, comm);
		return true;
	}
	event->type = EVENT_COMM;
	event->comm = comm;
	emit(life, event);
	return true;
}

static void count_mappings(const struct process *process, void *count)
{
	*(uint64_t *)count += process->space->mappings.count;
}

static void count_copies(struct life *life, const struct process *parent)
{
	life->copied += parent ? parent->space->mappings.count : 0;
	if (life->copied - life->copied_at_count < MAX_MAPPINGS / 16)
		return;
	life->copied_at_count = life->copied;
	life->mapping_count = 0;
	model__for_each_process(life->model, count_mappings, &life->mapping_count);
}

static void take_fork(struct life *life, struct event *event)
{
	bool is_leader = event->pid == event->tid;

	announce_exec(life, event->fork.ppid, "");
	settle_exit(life, event->tid);
	/* Its threads were listed before it, as when /proc was read in alphabetical order. */
	if (is_leader && !life->sampled && model__process(life->model, event->pid) &&
	    !model__thread(life->model, event->pid))
		event->synthesized = true;
	emit(life, event);
	if (!is_leader || event->synthesized)
		return;
	struct notes parent = *notes_of(life, event->fork.ppid);

	*notes_of(life, event->pid) = (struct notes){ parent.has_anonymous_code };
	count_copies(life, model__process(life->model, event->pid));
}

bool life__take_task(struct life *life, const struct perf_record *record, uint64_t now_ns)
{
	struct event event = start_event(life, record, now_ns);
	struct cursor c = perf_record__cursor(record);

	if (record->type == PERF_RECORD_COMM)
		return take_comm(life, &event, record->misc, &c);
	event.pid = cursor__u32(&c);
	event.fork.ppid = cursor__u32(&c);
	event.tid = cursor__u32(&c);
	event.fork.ptid = cursor__u32(&c);
	uint64_t own_time_ns = cursor__u64(&c);

	if (c.overrun)
		return false;
	if (record->type == PERF_RECORD_EXIT) {
		event.type = EVENT_EXIT;
		event.synthesized = false;
		emit(life, &event);
		return true;
	}
	event.type = EVENT_FORK;
	event.synthesized =
		(record->misc & PERF_RECORD_MISC_FORK_EXEC) || (!own_time_ns && !record->time_ns);
	take_fork(life, &event);
	return true;
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return !path[0];
}

void life__take_mmap(struct life *life, const struct perf_record *record,
		     const struct perf_mmap *mmap, uint64_t now_ns)
{
	const struct process *process = model__process(life->model, mmap->pid);
	struct event event = start_event(life, record, now_ns);
	const char *path = is_anonymous(mmap->path) ? "//anon" : mmap->path;

	if (!mmap->is_code &&
	    !(process && space__overlap(&process->space->mappings, mmap->start, mmap->end)))
		return;
	event.type = mmap->is_code ? EVENT_MMAP : EVENT_MUNMAP;
	event.pid = mmap->pid;
	event.tid = mmap->tid;
	event.mmap = (struct mmap_event){ mmap->start, mmap->end, mmap->offset, path };
	if (path == mmap->path && (path[0] != '[' || !strcmp(path, "[vdso]")))
		event.mmap.binary =
			binaries__get(life->binaries,
				      &(struct mapped_identity){ path, mmap->build_id, mmap->clues,
								 mmap->end <= 1ULL << 32 });
	announce_exec(life, event.pid, event.mmap.binary ? path : "");
	emit(life, &event);
	if (path_is_memory(path))
		notes_of(life, event.pid)->has_anonymous_code = true;
}

static void list_pid(const struct process *process, void *list)
{
	if (process->space->mappings.count)
		vec_push((struct idlist *)list, process->pid);
}

void life__take_gap(struct life *life, uint64_t now_ns)
{
	AUTO(idlist__release) struct idlist pids = { 0 };

	life->recent_is_valid = false;
	life->had_gap = true;
	model__for_each_process(life->model, list_pid, &pids);
	idlist__sort(&pids);
	vec_for_each(pid, &pids)
		emit(life, &(struct event){ EVENT_STALE, .pid = *pid, *pid, now_ns });
}

void life__finish(struct life *life)
{
	AUTO(idlist__release) struct idlist pids = { 0 };

	u64map_for_each(entry, &life->notes)
		vec_push(&pids, entry->key);
	idlist__sort(&pids);
	vec_for_each(pid, &pids)
		announce_exec(life, *pid, "");
}

bool life__is_overgrown(const struct life *life)
{
	return life->mapping_count > MAX_MAPPINGS ||
	       life->copied > MAX_MAPPINGS + COPIES_PER_RECORD * life->records;
}

const struct sampled_thread *life__sampled(struct life *life, int32_t pid, int32_t tid)
{
	static const struct space nothing;

	if (life->recent_is_valid && life->recent_pid == pid && life->recent_tid == tid)
		return &life->recent;
	const struct thread *thread = model__thread(life->model, tid);
	const struct process *process = model__process(life->model, pid);
	struct notes *notes = process ? notes_of(life, pid) : NULL;
	bool is_named = thread && thread->process == process && thread->comm[0];

	if (!is_named && tid)
		snprintf(life->spare_comm, sizeof(life->spare_comm), ":%d", tid);
	life->recent = (struct sampled_thread){
		.comm = is_named ? thread->comm
			: tid	 ? life->spare_comm
				 : "swapper",
		.space = process ? &process->space->mappings : &nothing,
		.unmapped = life->had_gap ? MISS_DAMAGED : MISS_NO_MAPPING,
		.has_anonymous_code = notes && notes->has_anonymous_code,
		.in_exec = notes ? &notes->in_exec : &life->spare_in_exec,
	};
	life->recent_pid = pid;
	life->recent_tid = tid;
	life->recent_is_valid = life->sampled = true;
	return &life->recent;
}

struct life *life__new(struct binaries *binaries, struct sink *sink)
{
	struct life *life = xcalloc(1, sizeof(*life));

	life->binaries = binaries;
	life->sink = sink;
	life->model = model__new();
	return life;
}

void life__free(struct life *life)
{
	if (!life)
		return;
	model__free(life->model);
	u64map_for_each(entry, &life->notes)
		free(entry->pointer);
	u64map__clear(&life->notes);
	u64map__clear(&life->exit_by_tid);
	free(life);
}
