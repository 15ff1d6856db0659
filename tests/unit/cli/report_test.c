#include <unistd.h>

#include "cli/invoke.h"

static int set_up(void **state)
{
	*state = xmalloc(sizeof(struct tape));
	record_example(*state);
	return 0;
}

static int tear_down(void **state)
{
	tape__release(*state);
	free(*state);
	return 0;
}

static const char *example(void **state)
{
	return ((struct tape *)*state)->path;
}

static void text_has_a_header_and_aligned_columns(void **state)
{
	assert_prints(example(state), "report",
		      "Target:   the whole machine\n"
		      "Machine:  box, Linux 6.1.0, 2023-11-14 22:13:20 UTC\n"
		      "Event:    cpu-clock at 999 Hz for 2.00 s\n"
		      "Samples:  4 (and 50 idle, not in any percentage)\n"
		      "Lost:     12 samples, 3 events, 16 missed ticks\n"
		      "Stacks:   75.0% whole, 1 truncated\n\n"
		      "   Self   Samples  Command  Object             Symbol\n"
		      " 50.00%         2  app      app                a::walk\n"
		      " 25.00%         1  app      [kernel.kallsyms]  [kernel.kallsyms+0x1234]\n"
		      " 25.00%         1  db;_     libc               [libc+0x1234]\n");
}

static void json_rows_have_the_sort_keys(void **state)
{
	assert_prints(example(state), "report --format json --sort cgroup,pid,tid,cpu",
		      "{'samples': 4, 'rows': ["
		      "{'cgroup': '/', 'pid': 10, 'tid': 10, 'cpu': 0, 'samples': 2}, "
		      "{'cgroup': '/', 'pid': 10, 'tid': 11, 'cpu': 0, 'samples': 1}, "
		      "{'cgroup': 'db.service', 'pid': 20, 'tid': 20, 'cpu': 3, 'samples': 1}]}\n");
}

static void children_count_recursion_once(void **state)
{
	assert_prints(example(state), "report --format json --children -s sym --tid 10",
		      "{'samples': 2, 'rows': [{'sym': 'a::walk', 'samples': 2, 'total': 2}, "
		      "{'sym': 'main', 'samples': 0, 'total': 2}]}\n");
}

static void filters_choose_samples(void **state)
{
	static const struct {
		const char *options;
		int samples;
	} cases[] = {
		{ "--comm app,other", 3 },
		{ "--pid 20", 1 },
		{ "--tid 11,20", 2 },
		{ "--dso libc", 1 },
		{ "--dso /lib/app", 2 },
		{ "--cgroup db", 1 },
		{ "--cgroup /system.slice", 1 },
		{ "--cpu 1-3", 1 },
		{ "--time +0.0055,+0.0075", 2 },
		{ "--time 100.0075,", 1 },
		{ "--event cpu-clock", 4 },
		{ "--comm app --cpu 3", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(free) char *line = xasprintf("report --format json %s", cases[i].options);
		AUTO(free) char *expected = xasprintf("{\"samples\": %d, \"rows", cases[i].samples);
		struct invocation invocation = invoke(example(state), line);

		assert_contains(invocation.out, expected);
		invocation__release(&invocation);
	}
}

static void stats_count_by_reason(void **state)
{
	static const char *const parts[] = {
		"{\"samples\": 4, \"filtered_samples\": 0, \"idle_samples\": 50,",
		"\"lost_samples\": 12, \"missed_ticks\": 16, \"lost_events\": 3,",
		"\"losses\": {\"events_ring_full\": 1, \"events_skipped\": 2,",
		"\"whole_stacks\": 3, \"truncated_stacks\": 1, \"truncated_by\": {\"no_mapping\": 1},",
		"\"kernel_only_stacks\": 0, \"named_frames\": 9,",
		"\"unnamed_frames\": {\"no_mapping\": 1, \"stripped\": 2},",
		"\"unknown_records\": 0, \"damaged_chunks\": 0, \"finished\": true,",
		"\"duration_ns\": 2000000000}\n",
	};
	struct invocation json = invoke(example(state), "report --stats --format json");
	struct invocation text = invoke(example(state), "report --stats");

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		assert_contains(json.out, parts[i]);
	assert_contains(text.out, "\n  stripped                        2\n");
	assert_contains(text.out, "\n  samples_ring_busy               8\n");
	invocation__release(&json);
	invocation__release(&text);
}

static void tasks_are_listed_with_their_mappings(void **state)
{
	assert_prints(example(state), "report --mmaps",
		      "    PID     TID    PPID   Samples  State   Command          Command line\n"
		      "     10       -       1         3  exited  app              app -v\n"
		      "             10                 2  exited    app\n"
		      "             11                 1  exited    app\n"
		      "        000000001000-000000003000 00001000 /bin/app\n"
		      "     20       -       0         1          db;_\n"
		      "        (some mappings are not known)\n");
	assert_prints(example(state), "report --tasks --format json --pid 20",
		      "{'tasks': [{'pid': 20, 'ppid': 0, 'comm': 'db;\\u000a', 'path': '', "
		      "'cmdline': '', 'exited': false, 'samples': 1, 'threads': [{'tid': 20, "
		      "'comm': 'db;\\u000a', 'exited': false, 'samples': 1}]}]}\n");
}

static void a_lost_exec_does_not_mix_two_programs(void **state)
{
	struct tape tape;

	tape__start(&tape, 1);
	tape__put(&tape, (struct event){ EVENT_MMAP, false, 5, 5, .mmap = { 1, 2, 0, "/old" } });
	size_t lost_at = tape__flush(&tape);

	tape__put(&tape, (struct event){ EVENT_EXEC, false, 5, 5, .exec = { "new", "/new" } });
	tape__flush(&tape);
	tape__put(&tape, tape__sample(&tape, 5, "new", "new:main"));
	tape__finish(&tape);
	tape__flip(&tape, lost_at);
	struct invocation invocation = invoke(tape.path, "report --mmaps --comm new");

	assert_int_equal(invocation.status, 0);
	assert_contains(invocation.err, "damaged chunk at byte");
	assert_contains(invocation.out, "new\n        (some mappings are not known)\n");
	assert_null(strstr(invocation.out, "/old"));
	invocation__release(&invocation);
	tape__release(&tape);
}

static void events_are_never_added_together(void **state)
{
	struct tape tape;

	tape__start(&tape, 2);
	for (int i = 0; i < 3; i++) {
		struct event event = tape__sample(&tape, 1, "app", "app:main");

		event.sample.counter = i > 0;
		tape__put(&tape, event);
	}
	tape__finish(&tape);
	assert_prints(
		tape.path, "report --format json -s comm",
		"{'samples': 3, 'rows': [{'event': 'cpu-clock', 'comm': 'app', 'samples': 1}, "
		"{'event': 'cycles', 'comm': 'app', 'samples': 2}]}\n");
	assert_prints(tape.path, "export --format folded --event cycles", "app;main 2\n");
	tape__release(&tape);
}

static void wrong_usage_gives_status_2(void **state)
{
	static const char *const cases[][2] = {
		{ "report --nope", "unknown or ambiguous option --nope" },
		{ "report -x", "unknown option -x" },
		{ "report --sort", "--sort needs a value" },
		{ "report --stats=1", "--stats takes no value" },
		{ "report --function f --stats", "cannot go with" },
		{ "report --percent-limit 101", "from 0 to 100" },
		{ "report --depth 0", "from 1 to" },
		{ "report --source-dir Makefile", "needs a folder" },
		{ "report --sort comm,", "unknown sort key" },
		{ "report --format xml", "use text or json" },
		{ "report --pid x", "--pid needs numbers" },
		{ "report --time 3,2", "--time needs" },
		{ "report --stats --tasks", "cannot go with" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_fails(example(state), cases[i][0], 2, cases[i][1]);
}

static void a_bad_input_names_cause_and_fix(void **state)
{
	AUTO(close) int perf = file_holding("PERFILE2 and more", 17);
	AUTO(free) char *perf_path = xasprintf("/proc/self/fd/%d", perf);

	assert_fails("tests/absent", "report", 1, "make a recording with `truestack record`");
	assert_fails("tests", "report", 1, "is a folder");
	assert_fails("/dev/null", "report", 1, "is empty");
	assert_fails("Makefile", "report", 1, "is not a truestack recording");
	assert_fails(perf_path, "report", 1, "the header is cut or damaged");
	assert_fails(example(state), "report --event cycles", 1, "no event `cycles`");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_has_a_header_and_aligned_columns),
		cmocka_unit_test(json_rows_have_the_sort_keys),
		cmocka_unit_test(children_count_recursion_once),
		cmocka_unit_test(filters_choose_samples),
		cmocka_unit_test(stats_count_by_reason),
		cmocka_unit_test(tasks_are_listed_with_their_mappings),
		cmocka_unit_test(a_lost_exec_does_not_mix_two_programs),
		cmocka_unit_test(events_are_never_added_together),
		cmocka_unit_test(wrong_usage_gives_status_2),
		cmocka_unit_test(a_bad_input_names_cause_and_fix),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
