#include "output/pprof.h"

#include <zlib.h>

#include "base/cursor.h"
#include "output/gzip.h"
#include "output/memory_file.h"
#include "recording/tape.h"

enum {
	SAMPLE_TYPE = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION
};

static size_t count_fields(const struct pprof *pprof, uint64_t field)
{
	struct cursor cursor = cursor__over(pprof__bytes(pprof), pprof__size(pprof));
	size_t count = 0;

	while (cursor__left(&cursor)) {
		uint64_t tag = cursor__uleb(&cursor), value = cursor__uleb(&cursor);

		count += tag >> 3 == field;
		cursor__take(&cursor, tag & 7 ? value : 0);
	}
	assert_false(cursor.overrun);
	return count;
}

static void the_message_is_whole_after_every_sample_and_repeats_nothing(void **state)
{
	static const char *const stacks[] = { "app:main;app:f", "app:main;app:f+4",
					      "app:main;libc:g", "app:main;app:f" };
	static const size_t locations[] = { 2, 3, 4, 4 }, functions[] = { 2, 2, 3, 3 };
	const struct source_info info = { .counters = { "cpu-clock", "cycles" },
					  .counter_count = 2 };
	struct tape tape;

	tape__start(&tape, 1);
	AUTO(profile__free)
	struct profile *profile = profile__new(
		(struct profile_options){ { { KEY_COMM, KEY_SYM }, 2 }, .addresses = true }, &info,
		tape.catalog);
	AUTO(pprof__free)
	struct pprof *pprof = pprof__new(&(struct pprof_options){ tape.catalog, profile });

	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++) {
		struct event event = tape__sample(&tape, 10, "app", stacks[i]);

		pprof__add(pprof, profile__add(profile, &event, 0));
		assert_int_equal(count_fields(pprof, SAMPLE), i + 1);
		assert_int_equal(count_fields(pprof, LOCATION), locations[i]);
		assert_int_equal(count_fields(pprof, FUNCTION), functions[i]);
	}
	struct event other = tape__sample(&tape, 10, "app", "other:h");

	other.sample.counter = 1;
	pprof__add(pprof, profile__add(profile, &other, 0));
	assert_int_equal(count_fields(pprof, SAMPLE_TYPE), 2);
	assert_int_equal(count_fields(pprof, MAPPING), 2);
	assert_null(memmem(pprof__bytes(pprof), pprof__size(pprof), "thread", 6));
	tape__release(&tape);
}

static void gzip_keeps_every_byte_across_its_blocks(void **state)
{
	static const size_t sizes[] = { 0, 1, 16 * KIB, MIB, MIB + 1, 2 * MIB + 5 };
	AUTO(free) uint8_t *plain = xmalloc(3 * MIB);
	AUTO(free) uint8_t *again = xmalloc(3 * MIB);
	unsigned seed = 1;

	for (size_t i = 0; i < 3 * MIB; i++)
		plain[i] = rand_r(&seed);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct memory_file file;

		memory_file__open(&file);
		gzip_write(file.stream, plain, sizes[i]);
		AUTO(free) char *packed = memory_file__close(&file);
		z_stream stream = { .next_in = (uint8_t *)packed,
				    .avail_in = file.size,
				    .next_out = again,
				    .avail_out = 3 * MIB };

		assert_int_equal(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
		assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
		assert_int_equal(stream.total_out, sizes[i]);
		assert_memory_equal(again, plain, sizes[i]);
		inflateEnd(&stream);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_message_is_whole_after_every_sample_and_repeats_nothing),
		cmocka_unit_test(gzip_keeps_every_byte_across_its_blocks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
