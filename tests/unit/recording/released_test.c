/*
 * Files of released formats must open forever, so their fixtures are never made again. Each has
 * every type of event and a catalog reset; beside it are the events that its writer was given.
 */
#include <fcntl.h>

#include "base/text.h"
#include "recording/tape.h"

#define VERSION_1 "tests/fixtures/recording/v1"

static void version_1_gives_its_events(void **state)
{
	AUTO(close) int fd = open(VERSION_1 ".data", O_RDONLY);
	AUTO(close) int expected_fd = open(VERSION_1 ".expected", O_RDONLY);
	struct bytes expected = file_contents(expected_fd);
	struct playback playback = playback__of_file(fd);
	char *rest = (char *)expected.items;

	assert_string_equal(playback.messages, "");
	vec_for_each(line, &playback.read.lines) {
		text_sanitize(*line);
		assert_string_equal(*line, strsep(&rest, "\n"));
	}
	assert_string_equal(rest, "");
	assert_int_equal(playback.outcome.end_ns, 102 * NS_PER_SEC);
	playback__release(&playback);
	vec_free(&expected);
}

static void version_1_describes_its_source(void **state)
{
	AUTO(close) int fd = open(VERSION_1 ".data", O_RDONLY);
	AUTO(reader__free) struct reader *reader = NULL;

	assert_int_equal(reader__new(fd, "v1", NULL, 0, &reader), 0);
	const struct source_info *info = reader__info(reader);

	assert_int_equal(info->event_types, 0xfff);
	assert_int_equal(info->frequency_hz, 999);
	assert_int_equal(info->cpu_count, 4);
	assert_int_equal(info->start_ns, 100 * NS_PER_SEC);
	assert_int_equal(info->start_realtime_ns, 1700000000 * NS_PER_SEC);
	assert_int_equal(info->counter_count, 2);
	assert_string_equal(info->counters[1], "cycles");
	assert_string_equal(info->hostname, "box");
	assert_string_equal(info->kernel_release, "6.1.0");
	assert_string_equal(info->mapping_source, "tracepoints");
	assert_string_equal(info->target, "the whole machine");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(version_1_gives_its_events),
		cmocka_unit_test(version_1_describes_its_source),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
