#include "profile/stats.h"
#include "recording/tape.h"

static void frames_are_counted_across_a_catalog_reset(void **state)
{
	struct stats stats;
	struct tape tape;

	tape__start(&tape, 1);
	stats__init(&stats, &(struct source_info){ 0 }, tape.catalog);
	assert_true(stats_counts__whole_percent(&stats.counts) < 0);
	struct event event = tape__sample(&tape, 1, "a", "a:;a:f;?;a:g");

	for (int i = 0; i < 3; i++)
		stats.sink.event(&stats.sink, &event);
	catalog__reset(tape.catalog);
	event = tape__sample(&tape, 1, "a", "a:f;a:g;a:h");
	event.sample.end = STACK_COPY_LIMIT;
	stats.sink.event(&stats.sink, &event);
	assert_int_equal(stats.counts.frames[MISS_NONE], 9);
	assert_int_equal(stats.counts.frames[MISS_NO_SYMBOL], 3);
	assert_int_equal(stats_counts__unnamed(&stats.counts), 6);
	assert_true(stats_counts__whole_percent(&stats.counts) == 75);
	stats__release(&stats);
	tape__release(&tape);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_are_counted_across_a_catalog_reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
