#include "output/html_processes.h"

#define MAX_CHANGES 1000 /* of one process; more are only counted */
#define MAX_PROCESSES_WITH_UNSAMPLED 20000

struct change {
	uint64_t time_ns;
	const char *comm;
	int32_t tid;
	bool exec;
};

struct life {
	int32_t pid;
	uint32_t parent; /* an index plus one, or 0 */
	uint32_t threads, omitted;
	const char *first_comm, *comm, *cmdline;
	uint64_t start_ns, end_ns;
	bool announced; /* by a FORK, seen or synthesized */
	bool forked, ended, exited, shown;
	VEC(struct change) changes;
};

static const char *keep(struct lives *lives, const char *text)
{
	return strings__text(&lives->texts, strings__add(&lives->texts, text, strlen(text)));
}

static uint32_t number_of(const struct lives *lives, const struct life *life)
{
	return life - lives->items.items + 1;
}

static struct life *find(const struct lives *lives, int32_t pid)
{
	uint64_t number = u64map__get(&lives->by_pid, pid);

	return number ? &lives->items.items[number - 1] : NULL;
}

static void end(struct life *life, uint64_t time_ns)
{
	if (!life->ended)
		life->end_ns = time_ns;
	life->ended = true;
}

static struct life *begin(struct lives *lives, int32_t pid, uint64_t time_ns)
{
	struct life *earlier = find(lives, pid);

	if (earlier)
		end(earlier, time_ns);
	vec_push(&lives->items,
		 (struct life){ .pid = pid, .first_comm = "", .comm = "", .cmdline = "" });
	u64map__set(&lives->by_pid, pid, lives->items.count);
	return &lives->items.items[lives->items.count - 1];
}

static void add_thread(struct lives *lives, struct life *life, int32_t tid)
{
	life->threads += u64map__get(&lives->by_tid, tid) != number_of(lives, life);
	u64map__set(&lives->by_tid, tid, number_of(lives, life));
}

static void on_fork(struct lives *lives, const struct event *event, uint64_t time_ns)
{
	struct life *life = find(lives, event->pid);
	bool is_new = event->pid == event->tid && !event->synthesized;

	/* A sample or a thread may come a little ahead of its process's FORK. */
	if (!life || life->ended || (is_new && life->announced))
		life = begin(lives, event->pid, time_ns);
	add_thread(lives, life, event->tid);
	if (event->pid != event->tid || life->announced)
		return;
	const struct life *parent = find(lives, event->fork.ppid);

	life->announced = true;
	life->forked = is_new;
	life->start_ns = is_new ? time_ns : 0;
	if (!parent || parent >= life)
		return;
	life->parent = number_of(lives, parent);
	if (is_new && !*life->comm) {
		life->first_comm = life->comm = parent->comm;
		life->cmdline = parent->cmdline;
	}
}

static void on_name(struct lives *lives, struct life *life, const struct event *event,
		    uint64_t time_ns)
{
	bool exec = event->type == EVENT_EXEC;
	const char *comm = keep(lives, exec ? event->exec.comm : event->comm);
	bool of_process = exec || event->tid == event->pid;

	if (of_process)
		life->comm = comm;
	if (event->synthesized) {
		if (of_process && !life->changes.count)
			life->first_comm = comm;
	} else if (life->changes.count < (of_process ? MAX_CHANGES : MAX_CHANGES / 2)) {
		vec_push(&life->changes, (struct change){ time_ns, comm, event->tid, exec });
	} else {
		life->omitted++;
	}
	if (exec && !event->synthesized) {
		life->cmdline = keep(lives, event->exec.path);
		add_thread(lives, life, event->pid);
		life->threads = 1;
	}
}

static void on_exit_event(struct lives *lives, const struct event *event, uint64_t time_ns)
{
	struct life *life = find(lives, event->pid);

	if (!life || life->ended)
		return;
	if (u64map__get(&lives->by_tid, event->tid) == number_of(lives, life)) {
		u64map__remove(&lives->by_tid, event->tid);
		life->threads -= life->threads > 0;
	} else if (event->tid != event->pid) {
		return;
	}
	if (!life->threads) {
		end(life, time_ns);
		life->exited = true;
	}
}

/* A child starts with the name of the thread that forked it, which only a sample tells. */
static void on_sample(struct lives *lives, struct life *life, const struct event *event,
		      uint64_t time_ns)
{
	bool first_of_leader = !life->shown && event->tid == event->pid && !life->changes.count;

	if (event->pid == PID_OUTSIDE)
		life->first_comm = life->comm = "[outside the pid namespace]";
	else if (!*life->comm || (life->forked && first_of_leader))
		life->first_comm = life->comm = keep(lives, event->sample.comm);
	life->shown = true;
	/* It still runs, for a while, after its exit. */
	if (life->ended)
		life->end_ns = max_u64(life->end_ns, time_ns);
}

uint32_t lives__apply(struct lives *lives, const struct event *event, uint64_t time_ns)
{
	enum event_type type = event->type;

	if (type == EVENT_FORK)
		on_fork(lives, event, time_ns);
	if (type == EVENT_EXIT)
		on_exit_event(lives, event, time_ns);
	if (type != EVENT_SAMPLE && type != EVENT_EXEC && type != EVENT_COMM &&
	    type != EVENT_CMDLINE)
		return 0;
	struct life *life = find(lives, event->pid);

	if (!life || (life->ended && type == EVENT_EXEC))
		life = begin(lives, event->pid, time_ns);
	if (type == EVENT_SAMPLE)
		on_sample(lives, life, event, time_ns);
	else if (type == EVENT_CMDLINE)
		life->cmdline = keep(lives, event->cmdline);
	else
		on_name(lives, life, event, time_ns);
	return number_of(lives, life) - 1;
}

void lives__forget(struct lives *lives, uint64_t time_ns)
{
	u64map_for_each(entry, &lives->by_pid)
		end(&lives->items.items[entry->value - 1], time_ns);
	u64map__clear(&lives->by_pid);
	u64map__clear(&lives->by_tid);
}

static void put_life(const struct life *life, struct json *json)
{
	json__open(json, NULL, '{');
	json__i64(json, "pid", life->pid);
	json__i64(json, "parent", (int64_t)life->parent - 1);
	json__string(json, "firstName", life->first_comm);
	json__string(json, "name", life->comm);
	json__string(json, "command", life->cmdline);
	json__bool(json, "forked", life->forked);
	json__bool(json, "exited", life->exited);
	json__u64(json, "start", life->start_ns);
	if (life->ended)
		json__u64(json, "end", life->end_ns);
	json__u64(json, "omitted", life->omitted);
	json__open(json, "changes", '[');
	vec_for_each(change, &life->changes) {
		json__open(json, NULL, '{');
		json__u64(json, "time", change->time_ns);
		json__bool(json, "exec", change->exec);
		json__i64(json, "tid", change->tid);
		json__string(json, "name", change->comm);
		json__close(json, '}');
	}
	json__close(json, ']');
	json__close(json, '}');
}

void lives__write(struct lives *lives, struct json *json, const char *key, bool unsampled)
{
	unsampled &= lives->items.count <= MAX_PROCESSES_WITH_UNSAMPLED;
	for (size_t i = lives->items.count; i--;) {
		struct life *life = &lives->items.items[i];

		life->shown |= unsampled && (life->forked || life->changes.count);
		if (life->shown && life->parent)
			lives->items.items[life->parent - 1].shown = true;
	}
	json__open(json, key, '[');
	vec_for_each(life, &lives->items) {
		if (life->shown)
			put_life(life, json);
		else
			json__null(json, NULL);
	}
	json__close(json, ']');
}

void lives__release(struct lives *lives)
{
	vec_for_each(life, &lives->items)
		vec_free(&life->changes);
	vec_free(&lives->items);
	u64map__clear(&lives->by_pid);
	u64map__clear(&lives->by_tid);
	strings__clear(&lives->texts);
}
