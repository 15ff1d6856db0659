#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/invoke.h"
#include "fleet/scratch.h"

#define EPOCH_S 1700000000

struct sketch {
	const char *file, *host, *comm, *counter;
	uint64_t clock_s, wall_s; /* of its start; the second counts from EPOCH_S */
	uint32_t hz;
};

/* Ten seconds of pid 10, with a sample and a loss in the middle of each. */
static void write_sketch(const char *folder, struct sketch sketch)
{
	AUTO(free) char *path = xasprintf("%s/%s", folder, sketch.file);
	AUTO(close) int fd = creat(path, 0600);
	const uint64_t start_ns = sketch.clock_s * NS_PER_SEC;
	const struct source_info info = { .event_types = (1 << EVENT_TYPE_COUNT) - 1,
					  .frequency_hz = sketch.hz ?: 19,
					  .start_ns = start_ns,
					  .start_realtime_ns =
						  (EPOCH_S + sketch.wall_s) * NS_PER_SEC,
					  .counters = { sketch.counter ?: "cpu-clock" },
					  .counter_count = 1,
					  .hostname = sketch.host,
					  .kernel_release = "6.1",
					  .mapping_source = "fentry",
					  .target = "all" };
	struct timespec end = { (time_t)(EPOCH_S + sketch.wall_s + 10) };
	struct tape tape;

	tape__start(&tape, 1);
	writer__free(tape.writer);
	assert_int_equal(writer__new(fd, path, &info, tape.catalog, &tape.writer), 0);
	tape__put(&tape, (struct event){ EVENT_FORK, true, 10, 10, start_ns, .fork = { 1, 1 } });
	tape__put(&tape, (struct event){ EVENT_COMM, true, 10, 10, start_ns, .comm = sketch.comm });
	for (uint64_t second = 0; second < 10; second++) {
		struct event event = tape__sample(&tape, 10, sketch.comm, "app:main");

		event.time_ns = start_ns + second * NS_PER_SEC + NS_PER_SEC / 2;
		tape__put(&tape, event);
		tape__put(&tape, (struct event){ EVENT_LOST, .time_ns = event.time_ns,
						 .counted = { 1, LOSS_SAMPLES_RING_FULL } });
	}
	assert_int_equal(writer__finish(tape.writer, start_ns + 10 * NS_PER_SEC), 0);
	futimens(fd, (struct timespec[]){ end, end });
	tape__release(&tape);
}

/* Two machines whose clocks differ, and the same pid on both. */
static void write_fleet(const char *folder)
{
	AUTO(free) char *below = xasprintf("%s/south", folder);

	mkdir(below, 0700);
	write_sketch(folder, (struct sketch){ "2.data", "north", "web", NULL, 100, 0 });
	write_sketch(folder, (struct sketch){ "1.data", "north", "web", NULL, 110, 10 });
	write_sketch(below, (struct sketch){ "any name", "south", "db", NULL, 7, 15 });
}

/* In `part`, ' stands for ". */
static void assert_output_has(const char *path, const char *line, const char *part)
{
	struct invocation invocation = invoke(path, line);
	AUTO(free) char *both = xasprintf("%s%s", invocation.out, invocation.err);

	for (char *at = both; (at = strchr(at, '"'));)
		*at = '\'';
	assert_contains(both, part);
	assert_int_equal(invocation.status, 0);
	invocation__release(&invocation);
}

static void machines_are_merged_on_one_clock(void **state)
{
	write_fleet(*state);
	assert_prints(*state, "export --format folded", "db;main 10\nweb;main 20\n");
	assert_prints(*state, "export --format folded --time +18,+22", "db;main 4\nweb;main 2\n");
	assert_output_has(*state, "report", "north, south");
	assert_output_has(*state, "report", "for 25.00 s");
	assert_output_has(*state, "report --stats --format json", "'damaged_chunks': 0");
}

static void a_process_spans_intervals_but_not_machines(void **state)
{
	write_fleet(*state);
	assert_output_has(*state, "report --tasks", " 20          web");
	assert_output_has(*state, "report --tasks", " 10          db");
}

static void a_window_cuts_samples_losses_and_the_duration(void **state)
{
	AUTO(free) char *later = xasprintf("%s@@1700000020..", (char *)*state);

	write_fleet(*state);
	assert_prints(*state, "export --format folded --since @1700000008 --until @1700000017",
		      "db;main 2\nweb;main 9\n");
	assert_output_has(*state, "report --since @1700000008 --until @1700000017", "for 9.00 s");
	assert_output_has(*state, "report --stats --format json --until @1700000003",
			  "'lost_samples': 3");
	assert_prints(later, "export --format folded", "db;main 5\n");
	assert_output_has(*state, "report --since now", "no sample was taken in that time");
	assert_fails(*state, "report --since soon", 2, "--since takes a time");
	assert_fails(*state, "report --since 1h --until 2h", 2, "must be earlier");
}

static void events_are_matched_by_name_and_unequal_rates_are_told(void **state)
{
	write_sketch(*state, (struct sketch){ "a", "north", "web", "cycles", 100, 0 });
	write_sketch(*state, (struct sketch){ "b", "south", "db", NULL, 100, 0 });
	assert_prints(*state, "export --format folded --event cpu-clock", "db;main 10\n");
	write_sketch(*state, (struct sketch){ "c", "west", "db", NULL, 100, 0, 999 });
	assert_output_has(*state, "report", "different rates (19 and 999 Hz)");
}

static void nothing_is_counted_twice(void **state)
{
	AUTO(free) char *again = xasprintf("export --format folded -i %s/a.data", (char *)*state);
	static const char *const names[] = { "a.data", "a.data.part", "a.data.old", "a.tmp" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		write_sketch(*state, (struct sketch){ names[i], "north", "web", NULL, 100, 0 });
	assert_prints(*state, again, "web;main 10\n");
}

static void a_folder_may_hold_more_files_than_can_be_open(void **state)
{
	struct rlimit old, few;

	for (uint64_t i = 0; i < 100; i++) {
		AUTO(free) char *name = xasprintf("%lu.data", i);

		write_sketch(*state, (struct sketch){ name, "n", "web", NULL, 1 + 10 * i, 10 * i });
	}
	getrlimit(RLIMIT_NOFILE, &old);
	few = (struct rlimit){ 40, old.rlim_max };
	setrlimit(RLIMIT_NOFILE, &few);
	assert_prints(*state, "export --format folded", "web;main 1000\n");
	assert_prints(*state, "export --format folded --since @1700000505 --until @1700000555",
		      "web;main 50\n");
	setrlimit(RLIMIT_NOFILE, &old);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(machines_are_merged_on_one_clock),
		scratch_test(a_process_spans_intervals_but_not_machines),
		scratch_test(a_window_cuts_samples_losses_and_the_duration),
		scratch_test(events_are_matched_by_name_and_unequal_rates_are_told),
		scratch_test(nothing_is_counted_twice),
		scratch_test(a_folder_may_hold_more_files_than_can_be_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
