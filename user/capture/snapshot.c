#include "capture/snapshot.h"

#include <errno.h>
#include <unistd.h>

#include "system/procfs.h"

struct snapshot {
	struct job job;
	const struct producer *producer;
	int32_t pid;
	struct idlist known_tids;
};

static enum wire_answer send_mappings(const struct producer *producer, int task)
{
	AUTO(fclose) FILE *maps = procfs__open_maps(task);
	AUTO(free) char *line = NULL;
	char arguments[WIRE_CMDLINE_MAX];
	size_t size = 0;
	uint32_t flags = 0;

	/* Its threads are still worth having. */
	if (!maps)
		return errno == EACCES || errno == EPERM ? WIRE_YES : WIRE_NO;
	while (getline(&line, &size, maps) > 0) {
		enum wire_answer answer = WIRE_YES;
		uint64_t start, end;

		if (!procfs__parse_code_range(line, &start, &end))
			continue;
		/* It lies in the kernel's half and in no process's tree. */
		if (start == VSYSCALL_START)
			flags |= WIRE_HAS_VSYSCALL;
		else
			answer = producer__ask(producer, WIRE_QUERY_RANGE, task, start, end, 0);
		if (answer != WIRE_YES)
			return answer;
	}
	if (ferror(maps))
		return WIRE_NO;
	long length = read_bytes_at(task, "cmdline", arguments, sizeof(arguments));

	return producer__ask(producer, WIRE_QUERY_END, task, flags, (uintptr_t)arguments,
			     length > 0 ? length : 0);
}

/* The first thread that stays alive long enough speaks for the address space. */
static enum wire_answer send_thread(const struct snapshot *snapshot, int32_t tid, bool *mapped)
{
	AUTO(close) int task = procfs__open_task(snapshot->pid, tid);

	if (task < 0)
		return task == -ENOENT || task == -ESRCH ? WIRE_NO : WIRE_AGAIN;
	enum wire_answer answer = producer__ask(snapshot->producer, WIRE_QUERY_THREAD, task,
						*mapped ? 0 : WIRE_SNAPSHOT_START, 0, 0);

	if (answer == WIRE_YES && !*mapped) {
		answer = send_mappings(snapshot->producer, task);
		*mapped = answer == WIRE_YES;
	}
	return answer;
}

static void read_process(const struct snapshot *snapshot)
{
	AUTO(idlist__release) struct idlist tids = { 0 };
	bool mapped = false;
	char folder[64];

	snprintf(folder, sizeof(folder), "/proc/%d/task", snapshot->pid);
	procfs__list_ids(folder, &tids);
	vec_for_each(tid, &snapshot->known_tids)
		vec_push(&tids, *tid);
	idlist__sort(&tids);
	for (size_t i = 0; i <= tids.count; i++) {
		int32_t tid = i ? (int32_t)tids.items[i - 1] : snapshot->pid;

		if (i && tid == snapshot->pid)
			continue;
		enum wire_answer answer = send_thread(snapshot, tid, &mapped);

		if (answer == WIRE_AGAIN)
			return;
		if (answer == WIRE_NO && idlist__has(&snapshot->known_tids, tid))
			producer__ask(snapshot->producer, WIRE_QUERY_GONE, snapshot->pid, tid, 0,
				      0);
	}
}

static void run(struct job *job, bool cancelled)
{
	struct snapshot *snapshot = container_of(job, struct snapshot, job);

	if (!cancelled)
		read_process(snapshot);
	vec_free(&snapshot->known_tids);
	free(snapshot);
}

void snapshot__request(struct pool *pool, const struct producer *producer, int32_t pid,
		       const struct idlist *known_tids)
{
	struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));

	snapshot->job.run = run;
	snapshot->producer = producer;
	snapshot->pid = pid;
	for (size_t i = 0; known_tids && i < known_tids->count; i++)
		vec_push(&snapshot->known_tids, known_tids->items[i]);
	idlist__sort(&snapshot->known_tids);
	pool__submit(pool, &snapshot->job);
}
