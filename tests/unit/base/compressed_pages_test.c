#include "base/compressed_pages.h"

#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "recording/random_stream.h"

#define SIZE (300 * KIB + 123)

/* Strings from empty to longer than several blocks. */
static char *make_table(uint64_t *seed)
{
	char *table = xmalloc(SIZE);

	for (size_t i = 0; i < SIZE; i++)
		table[i] =
			(char)(random_next(seed) % (i < SIZE / 2 ? 50 : 40000) ? 'a' + i % 7 : 0);
	table[SIZE - 1] = 0;
	return table;
}

static void what_is_restored_reads_as_before(void **state)
{
	uint64_t seed = 5;
	AUTO(free) char *table = make_table(&seed);
	AUTO(free) char *original = xmemdup(table, SIZE);
	struct compressed_pages *pages = NULL;

	for (size_t round = 0; round < 2000; round++) {
		size_t at = random_next(&seed) % SIZE;
		size_t size = min_u64(random_next(&seed) % (40 * KIB), SIZE - at);

		compressed_pages__shrink(&pages, table, SIZE);
		assert_int_equal(table[SIZE / 2] | table[SIZE / 2 + 1], 0);
		compressed_pages__restore_string(pages, table + at);
		assert_string_equal(table + at, original + at);
		compressed_pages__shrink(&pages, table, SIZE);
		compressed_pages__restore(pages, table + at, size);
		assert_memory_equal(table + at, original + at, size);
	}
	compressed_pages__restore_string(pages, original);
	assert_true(compressed_pages__saving(pages) > SIZE / 2);
	compressed_pages__free(pages);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(what_is_restored_reads_as_before) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
