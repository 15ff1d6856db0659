#include "output/html_cells.h"
#include "output/html_processes.h"
#include "output/memory_file.h"
#include "recording/tape.h"

static void longer_ticks_keep_every_weight_in_its_place(void **state)
{
	uint64_t expected[2] = { 0 }, found[2] = { 0 };
	const uint64_t half_ns = 100000ULL << 16;
	struct cells cells;
	unsigned seed = 1;

	cells__init(&cells, 5000);
	for (uint64_t time_ns = 0; time_ns < 2 * half_ns; time_ns += rand_r(&seed) % 500000) {
		uint64_t weight = rand_r(&seed);

		cells__add(&cells, (struct cell){ .entry = weight % 4 }, time_ns, time_ns, weight);
		expected[time_ns / half_ns] += weight;
	}
	for (size_t i = 0; i < cells.keys.count; i++)
		found[cells__at(&cells, i).tick * cells.tick_ns / half_ns] +=
			cells.weights.items[i];
	assert_memory_equal(found, expected, sizeof(found));
	assert_in_range(cells.keys.count, 2000, 5000);
	assert_in_range(cells.last_tick, 500, 5000);
	cells__release(&cells);
}

static void a_wait_keeps_its_start_in_longer_ticks(void **state)
{
	const uint64_t start_ns = 1234567890, end_ns = 9876543210;
	struct cells cells;

	cells__init(&cells, 0);
	cells__add(&cells, (struct cell){ 0 }, start_ns, end_ns, 1);
	struct cell cell = cells__at(&cells, 0);

	assert_true(cells.tick_ns > NS_PER_MS);
	assert_int_equal(cell.tick, end_ns / cells.tick_ns);
	assert_int_equal(cell.tick - cell.span, start_ns / cells.tick_ns);
	cells__release(&cells);
}

/* Each event happens at its index. In `expected`, ' stands for ". */
static void assert_lives(const struct event *events, size_t count, const char *expected)
{
	AUTO(tasks__free)
	struct tasks *tasks = tasks__new((struct tasks_options){ .keeps_past = true });
	struct memory_file file;

	for (size_t i = 0; i < count; i++) {
		struct event event = events[i];

		event.time_ns = i;
		tasks__apply(tasks, &event);
	}
	memory_file__open(&file);
	html_processes__write(&(struct json){ file.stream }, NULL, tasks, 0, true);
	AUTO(free) char *text = memory_file__close(&file);

	for (char *at = text; (at = strchr(at, '"'));)
		*at = '\'';
	assert_contains(text, expected);
}

static void a_process_ends_with_its_last_thread(void **state)
{
	const struct event events[] = {
		{ EVENT_FORK, false, 5, 5 }, { EVENT_FORK, false, 5, 6 },
		{ EVENT_FORK, true, 5, 6 },  { EVENT_EXIT, false, 5, 5 },
		{ EVENT_EXIT, false, 5, 6 },
	};

	assert_lives(events, 4, "'exited': false, 'start': 0, 'omitted'");
	assert_lives(events, 5, "'exited': true, 'start': 0, 'end': 4");
}

static void an_exec_by_another_thread_keeps_the_process(void **state)
{
	const struct event events[] = {
		{ EVENT_FORK, false, 5, 5 }, { EVENT_FORK, false, 5, 6 },
		{ EVENT_EXIT, false, 5, 5 }, { EVENT_EXEC, false, 5, 5, .exec = { "b", "/b" } },
		{ EVENT_EXIT, false, 5, 5 },
	};

	assert_lives(events, 5,
		     "'command': '/b', 'forked': true, 'exited': true, 'start': 0, 'end': 4");
}

static void a_process_that_was_found_shows_only_if_it_matters(void **state)
{
	const struct event events[] = {
		{ EVENT_FORK, true, 5, 5 },
		{ EVENT_COMM, true, 5, 5, .comm = "sh" },
		{ EVENT_FORK, false, 6, 6, .fork = { 5, 5 } },
	};

	assert_lives(events, 2, "[null]");
	assert_lives(events, 3, "'changes': []}, {'pid': 6, 'parent': 0, 'firstName': 'sh'");
}

static void a_fork_after_a_lost_exit_is_another_process(void **state)
{
	const struct event events[] = { { EVENT_FORK, false, 5, 5 }, { EVENT_FORK, false, 5, 5 } };

	assert_lives(
		events, 2,
		"'exited': false, 'start': 0, 'end': 1, 'omitted': 0, 'changes': []}, {'pid': 5");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(longer_ticks_keep_every_weight_in_its_place),
		cmocka_unit_test(a_wait_keeps_its_start_in_longer_ticks),
		cmocka_unit_test(a_process_ends_with_its_last_thread),
		cmocka_unit_test(an_exec_by_another_thread_keeps_the_process),
		cmocka_unit_test(a_process_that_was_found_shows_only_if_it_matters),
		cmocka_unit_test(a_fork_after_a_lost_exit_is_another_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
