#include <errno.h>

#include "fleet/wallclock.h"
#include "recording/random_stream.h"

/* 2026-07-01 12:00:00 UTC, when it is 14:00 in the zone of these tests. */
#define NOW_S 1782907200LL
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"
#define HOUR 3600LL

static void times_are_read_as_people_write_them(void **state)
{
	static const struct {
		const char *text;
		int64_t from_now_ms;
	} cases[] = {
		{ "now", 0 },
		{ "10 minutes ago", -600000 },
		{ " 1 Hour 30 min ago ", -5400000 },
		{ "an hour ago", -HOUR * 1000 },
		{ "1h30m", -5400000 },
		{ "-90s", -90000 },
		{ "now-1.5d", -36 * HOUR * 1000 },
		{ "2 weeks ago", -336 * HOUR * 1000 },
		{ "13:59", -60000 },
		{ "9:00:00.25", -5 * HOUR * 1000 + 250 },
		{ "12:00 UTC", 0 },
		{ "today", -14 * HOUR * 1000 },
		{ "yesterday 14:00", -24 * HOUR * 1000 },
		{ "2026-07-01", -14 * HOUR * 1000 },
		{ "2026-07-01 14:00", 0 },
		{ "2026-07-01T12:00:00Z", 0 },
		{ "2026-07-01T06:30:00-05:30", 0 },
		{ "2026-07-01 14:00:00 +0200", 0 },
		{ "20260701T120000.125Z", 125 },
		{ "2026-01-01 13:00", -HOUR * 181 * 24 * 1000 }, /* winter time */
		{ "@1782907201.5", 1500 },
		{ "1782907200", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t ns = 0;

		if (wallclock__parse(cases[i].text, NOW_S * NS_PER_SEC, &ns) ||
		    ns != (NOW_S * 1000 + cases[i].from_now_ms) * NS_PER_MS)
			fail_msg("`%s` gave %lu", cases[i].text, ns);
	}
}

static void what_is_not_a_time_is_refused(void **state)
{
	static const char *const cases[] = {
		"",
		"10",
		"ago",
		"5 months ago",
		"1h ago 2",
		"now 5m",
		"25:00",
		"12:60",
		"12:3",
		"2026-02-30",
		"2026-13-01",
		"2026-07-01T",
		"2026-07-011",
		"12:00 CEST",
		"@",
		"12:00+25",
		"tomorrow",
		"123456",
		"99999999999999999999s",
	};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (wallclock__parse(cases[i], NOW_S * NS_PER_SEC, &ns) != -EINVAL)
			fail_msg("`%s` was accepted", cases[i]);
}

static void what_is_printed_reads_back(void **state)
{
	for (uint64_t seed = 1, i = 0, ns; i < 2000; i++) {
		uint64_t wanted = (1 + random_next(&seed) % 4000000000) * NS_PER_SEC;

		assert_int_equal(wallclock__parse(wallclock__format(wanted).text, 1, &ns), 0);
		assert_int_equal(ns, wanted);
	}
}

static void a_window_may_be_open_on_either_side(void **state)
{
	struct window window = { 5, 6 };

	assert_int_equal(window__parse("..@7", 0, &window), 0);
	assert_true(window.since_ns == 5 && window.until_ns == 7 * NS_PER_SEC);
	assert_int_equal(window__parse("1000 weeks ago..", NS_PER_SEC, &window), 0);
	assert_true(window.since_ns == 1 && window.until_ns == 7 * NS_PER_SEC);
	assert_int_equal(window__parse("now", 0, &window), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_are_read_as_people_write_them),
		cmocka_unit_test(what_is_not_a_time_is_refused),
		cmocka_unit_test(what_is_printed_reads_back),
		cmocka_unit_test(a_window_may_be_open_on_either_side),
	};

	setenv("TZ", ZONE, 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
