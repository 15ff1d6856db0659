#include "base/idlist.h"
#include "base/intern.h"
#include "base/u64map.h"
#include "check.h"

#define KEYS 500

static void a_map_agrees_with_an_array(void **state)
{
	uint64_t values[KEYS] = { 0 };
	struct u64map map = { 0 };
	unsigned int seed = 1;
	size_t count = 0, listed = 0;

	for (uint64_t step = 1; step < 100000; step++) {
		uint64_t key = choose(&seed, KEYS), probe = choose(&seed, KEYS);

		count -= !!values[key];
		values[key] = choose(&seed, 2) ? step : 0;
		count += !!values[key];
		if (values[key])
			u64map__set(&map, key << 40, step);
		else
			u64map__remove(&map, key << 40);
		assert_int_equal(u64map__get(&map, probe << 40), values[probe]);
		assert_int_equal(map.count, count);
	}
	u64map_for_each(entry, &map)
		listed += entry->value == values[entry->key >> 40];
	assert_int_equal(listed, count);
	u64map__clear(&map);
}

static void equal_strings_share_an_id_in_order_of_arrival(void **state)
{
	struct strings table = { 0 };
	char text[16];

	for (uint32_t i = 0; i < 3 * KEYS; i++) {
		int length = snprintf(text, sizeof(text), "%u-", i % KEYS) - 1;

		assert_int_equal(strings__add(&table, text, length), i % KEYS);
	}
	assert_string_equal(strings__text(&table, 123), "123");
	strings__clear(&table);
}

static void id_lists_are_sorted_and_strict(void **state)
{
	const char *const bad[] = { "", ",", "3-1", "-1", "1-", "0x1", "10", "0-99999999999" };
	AUTO(idlist__release) struct idlist list = { 0 };

	assert_int_equal(idlist__parse(&list, "8 0-2,1\n", 9), 0);
	assert_int_equal(list.count, 4);
	assert_memory_equal(list.items, ((uint32_t[]){ 0, 1, 2, 8 }), 4 * sizeof(uint32_t));
	assert_true(idlist__has(&list, 8) && !idlist__has(&list, 3));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_not_equal(idlist__parse(&list, bad[i], 9), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_agrees_with_an_array),
		cmocka_unit_test(equal_strings_share_an_id_in_order_of_arrival),
		cmocka_unit_test(id_lists_are_sorted_and_strict),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
