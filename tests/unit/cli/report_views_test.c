/* Waits, uneven periods, one function, and the objects that lack names. */
#include <unistd.h>

#include "cli/invoke.h"

static void start(struct tape *tape, const char *second_counter)
{
	const struct source_info info = {
		.counters = { "cpu-clock", second_counter },
		.counter_count = second_counter ? 2 : 1,
		.hostname = "",
		.kernel_release = "",
		.mapping_source = "",
		.target = "",
	};

	tape__start(tape, 1);
	writer__free(tape->writer);
	assert_int_equal(ftruncate(tape->fd, 0), 0);
	lseek(tape->fd, 0, SEEK_SET);
	assert_int_equal(writer__new(tape->fd, "tape", &info, tape->catalog, &tape->writer), 0);
}

static void add(struct tape *tape, int count, const char *stack, struct sample_event like)
{
	struct event event = tape__sample(tape, 1 + like.cpu, "app", stack);

	event.sample.counter = like.counter;
	event.sample.period = like.period;
	event.sample.end = like.end;
	while (count--)
		tape__put(tape, event);
}

/* In `part`, ' stands for ". */
static void assert_shows(const struct tape *tape, const char *line, const char *part)
{
	struct invocation invocation = invoke(tape->path, line);

	for (char *quote = invocation.out; (quote = strchr(quote, '"'));)
		*quote = '\'';
	assert_contains(invocation.out, part);
	invocation__release(&invocation);
}

static void waits_are_timed_and_kept_apart(void **state)
{
	struct tape tape;

	start(&tape, OFF_CPU_COUNTER);
	add(&tape, 2, "app:main;app:spin", (struct sample_event){ .period = NS_PER_MS });
	add(&tape, 5, "app:main;app:lock",
	    (struct sample_event){ .counter = 1, .period = 100 * NS_PER_MS });
	add(&tape, 1, "app:main;app:nap",
	    (struct sample_event){ .cpu = 1, .counter = 1, .period = 1500 * NS_PER_MS });
	tape__finish(&tape);
	assert_shows(&tape, "report -s sym", "Samples:  2\n");
	assert_shows(&tape, "report -s sym",
		     "cpu-clock: 2 samples\n"
		     "   Self   Samples  Symbol\n"
		     "100.00%         2  spin\n\n"
		     "off-cpu: 2.000 s blocked\n"
		     "   Self   Blocked  Symbol\n"
		     " 75.00%   1.500 s  nap\n"
		     " 25.00%  500.0 ms  lock\n");
	assert_prints(
		tape.path,
		"report -s sym --children --percent-limit 80 --event off-cpu --format json",
		"{'samples': 0, 'off_cpu': {'samples': 6, 'blocked_ns': 2000000000}, 'rows': ["
		"{'event': 'off-cpu', 'sym': 'main', 'samples': 0, 'blocked_ns': 0, "
		"'total': 6, 'total_blocked_ns': 2000000000}]}\n");
	assert_shows(&tape, "report --stats --format json --pid 1",
		     "{'samples': 2, 'filtered_samples': 0,");
	assert_shows(&tape, "report --stats --format json --pid 1", "'whole_stacks': 2,");
	assert_shows(
		&tape, "report --stats --format json --pid 1",
		"'off_cpu': {'samples': 5, 'blocked_ns': 500000000, 'filtered_samples': 1, 'whole_stacks': 5,");
	assert_shows(&tape, "report --tasks --format json",
		     "'samples': 2, 'blocked_ns': 500000000, 'threads'");
	assert_shows(&tape, "report --tasks --event off-cpu",
		     "      2       -       0         0   1.500 s  ");
	assert_shows(&tape, "report --function main", " 75.00%   1.500 s  |- nap\n");
	tape__release(&tape);
}

static void samples_weigh_by_their_period(void **state)
{
	struct tape tape;

	start(&tape, NULL);
	add(&tape, 2, "app:often", (struct sample_event){ .period = 5 });
	add(&tape, 1, "app:long", (struct sample_event){ .period = 90 });
	tape__finish(&tape);
	assert_shows(&tape, "report -s sym", " 90.00%         1  long\n 10.00%         2  often\n");
	assert_shows(&tape, "report -s sym --format json",
		     "{'sym': 'often', 'samples': 2, 'period': 10}");
	tape__release(&tape);
}

static void an_event_is_found_without_its_modifiers(void **state)
{
	static const char *const cases[][3] = {
		{ "cycles:ppp", "report --event cycles", "Samples:  2 of 3" },
		{ "cpu-clock:u", "report --event cpu-clock", "Samples:  1 of 3" },
		{ "sched:sched_switch", "report --event sched", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct tape tape;

		start(&tape, cases[i][0]);
		add(&tape, 1, "app:main", (struct sample_event){ 0 });
		add(&tape, 2, "app:main", (struct sample_event){ .counter = 1 });
		tape__finish(&tape);
		if (cases[i][2])
			assert_shows(&tape, cases[i][1], cases[i][2]);
		else
			assert_fails(tape.path, cases[i][1], 1, "has no event");
		tape__release(&tape);
	}
}

static void a_function_counts_once_in_a_sample(void **state)
{
	struct tape tape;

	start(&tape, NULL);
	add(&tape, 4, "app:main;app:walk;app:visit;app:walk", (struct sample_event){ 0 });
	add(&tape, 3, "app:main;app:setup;app:walk;libc:malloc;libc:brk",
	    (struct sample_event){ 0 });
	add(&tape, 2, "app:walk;app:visit", (struct sample_event){ .end = STACK_COPY_LIMIT });
	add(&tape, 1, "app:main;app:walker", (struct sample_event){ 0 });
	tape__finish(&tape);
	assert_shows(&tape, "report --function walk",
		     " 90.00%         9  total\n"
		     " 40.00%         4  self\n\n"
		     "  Total   Samples  Callers\n"
		     " 90.00%         9  walk  (app)\n"
		     " 40.00%         4  |- main\n"
		     " 30.00%         3  |- setup\n"
		     " 30.00%         3  |  main\n"
		     " 20.00%         2  `- [truncated]\n\n"
		     "  Total   Samples  Callees\n"
		     " 90.00%         9  walk  (app)\n"
		     " 30.00%         3  |- malloc  (libc)\n"
		     " 30.00%         3  |  brk\n"
		     " 20.00%         2  `- visit\n");
	assert_shows(
		&tape, "report --function walk --depth 1 --percent-limit 30",
		"3  |- malloc  (libc)\n                   |  ...\n                   `- ...\n");
	assert_shows(&tape, "report --function mall --format json",
		     "'function': 'malloc', 'inlined': false, 'events': [{'event': 'cpu-clock', "
		     "'samples': 0, 'total': 3,");
	assert_shows(&tape, "report --function mall --format json",
		     "'callees': [{'sym': 'brk', 'dso': 'libc', 'total': 3, 'callees': []}]}], "
		     "'without_lines': [{'dso': 'libc',");
	assert_fails(tape.path, "report --function wal", 1,
		     "give more of one:\n  walk\n  walker\n");
	assert_fails(tape.path, "report --function run", 1,
		     "no sample is in a function named `run`");
	tape__release(&tape);
}

static void stats_name_the_objects_to_mend(void **state)
{
	struct tape tape;

	start(&tape, NULL);
	add(&tape, 3, "app:main;bare:;bare:+1", (struct sample_event){ 0 });
	add(&tape, 2, "app:main;bare:;app:callback", (struct sample_event){ 0 });
	add(&tape, 1, "asm:loop;app:callback",
	    (struct sample_event){ .end = STACK_NO_UNWIND_INFO });
	tape__finish(&tape);
	assert_shows(&tape, "report --stats --format json",
		     "'objects': [{'dso': 'bare', 'path': '/lib/bare', 'build_id': '010262', "
		     "'samples': 5, 'self': 3, 'reason': 'stripped', 'fix': 'Install its debug");
	assert_shows(&tape, "report --stats", "        1         0  no_unwind_info     /lib/asm\n");
	tape__release(&tape);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(waits_are_timed_and_kept_apart),
		cmocka_unit_test(samples_weigh_by_their_period),
		cmocka_unit_test(an_event_is_found_without_its_modifiers),
		cmocka_unit_test(a_function_counts_once_in_a_sample),
		cmocka_unit_test(stats_name_the_objects_to_mend),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
