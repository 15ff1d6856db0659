#include "base/cursor.h"
#include "base/text.h"
#include "check.h"

static void sizes_and_durations(void **state)
{
	const char *const bad[] = { "", "K", "-1", "1x", "1 K", "1e3", "99999999999999999999" };
	uint64_t value;

	assert_true(!parse_size("1.5M", &value) && value == 3 * MIB / 2);
	assert_true(!parse_size("2GiB", &value) && value == 2048 * MIB);
	assert_true(!parse_duration("0.5", &value) && value == 500 * NS_PER_MS);
	assert_true(!parse_duration("2m", &value) && value == 120 * NS_PER_SEC);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_true(parse_size(bad[i], &value) && parse_duration(bad[i], &value) &&
			    parse_u64(bad[i], &value));
}

static void only_what_could_steer_a_terminal_is_replaced(void **state)
{
	char text[] = "a\x1b[0m\n\xc3\xa9\xc2\x9b\xff\xc3";

	text_sanitize(text);
	assert_string_equal(text, "a_[0m_\xc3\xa9____");
}

static void an_overrun_is_remembered(void **state)
{
	struct cursor cursor = cursor__over("\xe5\x8e\x26\x7f\x01\x02", 6);

	assert_int_equal(cursor__uleb(&cursor), 624485);
	assert_int_equal(cursor__sleb(&cursor), -1);
	assert_int_equal(cursor__u32(&cursor), 0);
	assert_int_equal(cursor__u8(&cursor), 0);
	assert_true(cursor.overrun && cursor.at == 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_and_durations),
		cmocka_unit_test(only_what_could_steer_a_terminal_is_replaced),
		cmocka_unit_test(an_overrun_is_remembered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
