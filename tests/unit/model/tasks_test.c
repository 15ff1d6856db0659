#include "profile/task_list.h"
#include "recording/tape.h"

#define FORK(pid, tid, ppid)                                        \
	{                                                           \
		EVENT_FORK, false, pid, tid, .fork = { ppid, ppid } \
	}
#define EXEC(pid, name)                                                 \
	{                                                               \
		EVENT_EXEC, false, pid, pid, .exec = { name, "/" name } \
	}
#define MMAP(pid, at, path)                                                    \
	{                                                                      \
		EVENT_MMAP, false, pid, pid, .mmap = { at, (at) + 1, 0, path } \
	}
#define EXIT(pid, tid)                      \
	{                                   \
		EVENT_EXIT, false, pid, tid \
	}
#define SAMPLE(pid, tid, name)                                       \
	{                                                            \
		EVENT_SAMPLE, false, pid, tid, .sample.comm = (name) \
	}
#define GAP                      \
	{                        \
		EVENT_TYPE_COUNT \
	}

static void describe(FILE *out, const struct task *task)
{
	fprintf(out, "%d<%d %s '%s' %d%s:", task->pid, task->ppid, task->comm, task->cmdline,
		(int)task->time.samples, task->exited ? " exited" : "");
	for (size_t i = 0; i < task->threads.count; i++)
		fprintf(out, " %d=%s%s", task->threads.items[i].tid, task->threads.items[i].comm,
			task->threads.items[i].exited ? "+" : "");
	for (size_t i = 0; i < task->mappings.count; i++)
		fprintf(out, " %s", task->mappings.items[i].path);
	fputs(task->complete ? "\n" : " ...\n", out);
}

static void assert_tasks(const struct event *events, size_t count, const char *expected)
{
	uint64_t gaps = 0;
	AUTO(tasks__free)
	struct tasks *tasks = tasks__new((struct tasks_options){ true, true, .gaps = &gaps });
	AUTO(free) char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (size_t i = 0; i < count; i++) {
		if (events[i].type == EVENT_TYPE_COUNT)
			gaps++;
		else
			tasks__apply(tasks, &events[i]);
	}
	tasks__finish(tasks);
	struct task_list list = task_list__choose(tasks, &(struct filter){ 0 });

	for (size_t i = 0; i < list.count; i++)
		describe(out, list.items[i]);
	vec_free(&list);
	fclose(out);
	assert_string_equal(text, expected);
}

static void a_child_keeps_what_its_parent_gives_up(void **state)
{
	const struct event events[] = {
		EXEC(1, "sh"),	    { EVENT_CMDLINE, false, 1, 1, .cmdline = "sh -c" },
		MMAP(1, 10, "/sh"), FORK(2, 2, 1),
		EXEC(1, "cc"),	    MMAP(1, 20, "/cc"),
		EXIT(2, 2),	    SAMPLE(2, 2, "sh"),
	};

	assert_tasks(events, ARRAY_SIZE(events),
		     "1<0 cc '' 0: 1=cc /cc\n2<1 sh 'sh -c' 1 exited: 2=sh+ /sh\n");
}

static void a_reused_pid_is_another_task(void **state)
{
	const struct event events[] = {
		FORK(2, 2, 1), EXEC(2, "a"), SAMPLE(2, 2, "a"), EXIT(2, 2),
		FORK(2, 2, 3), EXEC(2, "b"), SAMPLE(2, 2, "b"), SAMPLE(2, 2, "b"),
	};

	assert_tasks(events, ARRAY_SIZE(events), "2<1 a '' 1 exited: 2=a+\n2<3 b '' 2: 2=b\n");
}

static void a_process_outlives_its_leader_and_an_exec_its_threads(void **state)
{
	const struct event events[] = {
		EXEC(1, "a"),  FORK(1, 2, 1),	     { EVENT_COMM, false, 1, 2, .comm = "worker" },
		EXIT(1, 1),    MMAP(1, 10, "/late"), EXEC(5, "b"),
		FORK(5, 6, 5), EXEC(5, "c"),
	};

	assert_tasks(events, ARRAY_SIZE(events),
		     "1<0 a '' 0: 1=a+ 2=worker /late\n5<0 c '' 0: 5=c 6=b+\n");
}

static void nothing_is_carried_over_a_gap(void **state)
{
	const struct event events[] = {
		EXEC(1, "old"),	     MMAP(1, 10, "/old"), GAP,
		MMAP(1, 20, "/new"), FORK(2, 2, 1),	  SAMPLE(1, 1, "new"),
	};

	assert_tasks(
		events, ARRAY_SIZE(events),
		"1<0 old '' 0: 1=old /old\n1<0 new '' 1: 1=new /new ...\n2<1  '' 0: 2= /new ...\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_keeps_what_its_parent_gives_up),
		cmocka_unit_test(a_reused_pid_is_another_task),
		cmocka_unit_test(a_process_outlives_its_leader_and_an_exec_its_threads),
		cmocka_unit_test(nothing_is_carried_over_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
