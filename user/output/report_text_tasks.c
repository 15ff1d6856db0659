#include <inttypes.h>

#include "output/report_text.h"

struct columns {
	struct screen *screen;
	bool with_waits, with_queues;
};

static void put_state(const struct columns *columns, struct task_time time, bool exited)
{
	screen__printf(columns->screen, " %9" PRIu64, time.samples);
	if (columns->with_queues)
		screen__printf(columns->screen, " %9s %9s", format_blocked(time.running_ns).text,
			       format_blocked(time.queued_ns).text);
	if (columns->with_waits)
		screen__printf(columns->screen, " %9s", format_blocked(time.blocked_ns).text);
	screen__printf(columns->screen, "  %-6s  ", exited ? "exited" : "");
}

static void put_threads(const struct columns *columns, const struct task *task)
{
	if (task->threads.count == 1 && task->threads.items[0].tid == task->pid)
		return;
	vec_for_each(thread, &task->threads) {
		screen__printf(columns->screen, "%7s %7d %7s", "", thread->tid, "");
		put_state(columns, thread->time, thread->exited);
		screen__printf(columns->screen, "  %s", thread->comm);
		screen__newline(columns->screen);
	}
}

static void put_mappings(struct screen *screen, const struct task *task)
{
	vec_for_each(mapping, &task->mappings) {
		screen__printf(screen, "%8s%012" PRIx64 "-%012" PRIx64 " %08" PRIx64 " ", "",
			       mapping->start, mapping->end, mapping->offset);
		screen__put(screen, mapping->path);
		screen__newline(screen);
	}
	if (!task->complete) {
		screen__printf(screen, "%8s(some mappings are not known)", "");
		screen__newline(screen);
	}
}

void report_text_tasks(struct screen *screen, const struct overview *overview,
		       const struct task_list *tasks, bool with_mappings)
{
	struct columns columns = { screen, overview__has_waits(overview),
				   overview__has_queues(overview) };

	report_text_heading(screen, "%7s %7s %7s %9s%s%s  %-6s  %-15s  %s", "PID", "TID", "PPID",
			    "Samples", columns.with_queues ? "   Running    Queued" : "",
			    columns.with_waits ? "   Blocked" : "", "State", "Command",
			    "Command line");
	for (size_t i = 0; i < tasks->count; i++) {
		const struct task *task = tasks->items[i];
		const char *line = task__command(task);

		screen__printf(screen, "%7d %7s %7d", task->pid, "-", task->ppid);
		put_state(&columns, task->time, task->exited);
		if (*line)
			screen__cell(screen, task->comm, COMM_SIZE + 1);
		screen__put(screen, *line ? line : task->comm);
		screen__newline(screen);
		put_threads(&columns, task);
		if (with_mappings)
			put_mappings(screen, task);
	}
}
