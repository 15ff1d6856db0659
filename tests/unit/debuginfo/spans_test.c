#include "debuginfo/spans.h"

#include "recording/tape.h"

#define EXTENT 64

static void the_first_span_added_wins(void **state)
{
	unsigned seed = 1;

	for (int round = 0; round < 2000; round++) {
		struct spans spans = { 0 };
		uint32_t expected[EXTENT];

		memset(expected, 0xff, sizeof(expected));
		for (uint32_t value = 0; value < (uint32_t)round % 20; value++) {
			uint64_t start = rand_r(&seed) % EXTENT, end = rand_r(&seed) % EXTENT;

			spans__add(&spans, start, end, value);
			for (; start < end; start++)
				expected[start] = min_u64(expected[start], value);
		}
		spans__finish(&spans);
		for (uint64_t address = 0; address < EXTENT; address++)
			assert_int_equal(spans__find(&spans, address), expected[address]);
		assert_false(spans__has(&spans, UINT64_MAX));
		vec_free(&spans);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(the_first_span_added_wins) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
