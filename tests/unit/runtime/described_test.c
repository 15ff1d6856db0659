#include "runtime/described.h"

#include "check.h"

/* As BPF does, for a function whose identity is its process's number. */
static void describe(struct described *described, struct interpreter_tables *tables,
		     uint64_t process, uint64_t time_s)
{
	struct frame_item item = { process, 0, ITEM_DESCRIBED };
	struct cursor section = cursor__over(&item, sizeof(item));

	tables->described[process] = described_tag(process);
	described__tend(described, tables, process, time_s * NS_PER_SEC);
	assert_false(described__next_item(described, &section, &item));
}

static void only_processes_that_are_still_sampled_keep_their_descriptions(void **state)
{
	AUTO(free) struct interpreter_tables *tables = xcalloc(1, sizeof(*tables));
	struct described described = { 0 };

	describe(&described, tables, 1, 0);
	for (uint64_t time_s = 2; time_s < 3600; time_s++) {
		describe(&described, tables, time_s, time_s);
		described__tend(&described, tables, 1, time_s * NS_PER_SEC);
		assert_in_range(described.recent.count, 2, 70);
	}
	assert_true(described__find(&described, 1) && tables->described[1]);
	assert_true(!described__find(&described, 2) && !tables->described[2]);
	described__clear(&described);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_processes_that_are_still_sampled_keep_their_descriptions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
