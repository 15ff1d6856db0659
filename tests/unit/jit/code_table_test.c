#include "jit/code_table.h"

#include "jit/java_name.h"
#include "object/fixture.h"

#define SPAN 8192
#define RANGES 60
#define READ_INTERVAL 40

static const char *name_at(const struct code_table *table, uint64_t address, uint64_t time_ns)
{
	struct jit_code code;

	return code_table__find(table, address, time_ns, &code) ? code.name : "";
}

static void a_change_at_an_unknown_moment_gives_no_name(void **state)
{
	struct code_table table = { 0 };

	code_table__add(&table, 0x1000, 0x2000, "old", 3, (struct moment){ 10, 20 });
	code_table__add(&table, 0x1800, 0x10, "new", 3, (struct moment){ 30, 40 });
	assert_string_equal(name_at(&table, 0x1800, 5), "");
	assert_string_equal(name_at(&table, 0x1800, 15), "old");
	assert_string_equal(name_at(&table, 0x1800, 29), "old");
	assert_string_equal(name_at(&table, 0x1800, 35), "");
	assert_string_equal(name_at(&table, 0x1800, 40), "new");
	assert_string_equal(name_at(&table, 0x1810, 35), "old");
	assert_string_equal(name_at(&table, 0x3000, 35), "");
	code_table__clear(&table);
}

/* The table is told only between which two reads each range came. The test knows the instant. */
static void never_gives_a_name_that_did_not_hold(void **state)
{
	uint64_t seed = 5;
	size_t named = 0, asked = 0;

	for (int round = 0; round < 50; round++) {
		struct code_table table = { 0 };
		uint8_t owner[SPAN] = { 0 };
		struct {
			uint64_t address, time_ns;
			char name[2];
		} samples[RANGES];

		for (uint64_t i = 0; i < RANGES; i++) {
			uint64_t start = fixture_random(&seed) % (SPAN / 2), now = 10 * i + 1;
			uint64_t size = 1 + fixture_random(&seed) % 1500,
				 read = now - now % READ_INTERVAL;
			uint64_t address = fixture_random(&seed) % (SPAN / 2);
			char name = (char)('A' + i);

			memset(owner + start, name, size);
			code_table__add(&table, start, size, &name, 1,
					(struct moment){ read, read + READ_INTERVAL });
			address = owner[address] ? address : start;
			samples[i] =
				(typeof(samples[0])){ address, now + 5, { (char)owner[address] } };
		}
		for (size_t i = 0; i < RANGES; i++, asked++) {
			const char *name = name_at(&table, samples[i].address, samples[i].time_ns);

			if (name[0])
				assert_string_equal(name, samples[i].name);
			named += name[0] != 0;
		}
		code_table__clear(&table);
	}
	assert_in_range(named, asked / 4, asked - 1);
}

static void a_full_table_gives_no_names(void **state)
{
	struct code_table table = { 0 };

	for (uint64_t i = 0; !table.is_full; i++) {
		assert_true(code_table__memory(&table) < 3 * CODE_TABLE_MAX_MEMORY);
		code_table__add(&table, 0, CODE_MAX_SIZE, "f", 1, (struct moment){ 0, 1 });
	}
	assert_string_equal(name_at(&table, 0, 2), "");
	code_table__clear(&table);
}

static void java_names_read_as_in_source(void **state)
{
	static const char *const cases[][4] = {
		{ "a/B", "f", "(I[[La/C;Z)J", "long a.B.f(int, a.C[][], boolean)" },
		{ "B$$Lambda+0x01", "run", "()V", "void B$$Lambda/0x01.run()" },
		{ "B", "<init>", "(La/Cu", "B.<init>()" },
		{ "B", "f", "", "B.f()" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(free) char *name = java_method_name(cases[i][0], cases[i][1], cases[i][2]);

		assert_string_equal(name, cases[i][3]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_change_at_an_unknown_moment_gives_no_name),
		cmocka_unit_test(never_gives_a_name_that_did_not_hold),
		cmocka_unit_test(a_full_table_gives_no_names),
		cmocka_unit_test(java_names_read_as_in_source),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
