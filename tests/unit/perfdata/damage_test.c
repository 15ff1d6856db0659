/* The files were written by perf; see the README beside them. */
#include <fcntl.h>

#include "output/perf_data.h"
#include "output/script.h"
#include "perfdata/convert.h"
#include "recording/tape.h"

static const char *const files[] = { "chains.data", "dwarf-zstd.pipe.data", "group.data" };

static struct bytes load(const char *name)
{
	AUTO(free) char *path = xasprintf("tests/fixtures/perfdata/%s", name);
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);

	assert_true(fd >= 0);
	return file_contents(fd);
}

static struct conversion quietly(const void *bytes, size_t size, exporter_new_fn *writer,
				 char **messages)
{
	struct diversion diversion = divert(STDERR_FILENO);
	struct conversion result = convert(bytes, size, writer);

	*messages = diversion__end(&diversion);
	return result;
}

static void our_copy_has_the_same_samples(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct bytes file = load(files[i]);
		AUTO(free) char *first = NULL, *second = NULL;
		struct conversion copy =
			quietly(file.items, file.count, perf_data_exporter__new, &first);
		struct conversion again =
			quietly(copy.text, copy.size, script_exporter__new, &second);

		assert_true(!copy.err && !again.err && copy.outcome.finished);
		assert_true(copy.samples > 5);
		assert_int_equal(again.samples, copy.samples);
		assert_int_equal(copy.outcome.damaged_chunks + again.outcome.damaged_chunks, 0);
		free(copy.text);
		free(again.text);
		vec_free(&file);
	}
}

/* A pipe that is cut between two records looks whole; such cuts are at multiples of 4. */
static void a_longer_piece_never_gives_fewer_samples(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct bytes file = load(files[i]);
		uint64_t samples = 0;

		for (size_t size = 9; size < file.count - 64; size += file.count / 64 * 4) {
			AUTO(free) char *messages = NULL;
			struct conversion cut =
				quietly(file.items, size, script_exporter__new, &messages);

			assert_contains(messages, "at byte ");
			assert_true(cut.samples >= samples && !cut.outcome.finished);
			samples = cut.samples;
			free(cut.text);
		}
		assert_true(samples > 5);
		vec_free(&file);
	}
}

static void changed_bytes_are_survived(void **state)
{
	unsigned int random = 1, readable = 0;

	for (size_t i = 0; i < 60; i++) {
		struct bytes file = load(files[i % ARRAY_SIZE(files)]);
		AUTO(free) char *messages = NULL;

		for (int changes = 1 + rand_r(&random) % 40; changes--;)
			file.items[8 + rand_r(&random) % (file.count - 8)] =
				rand_r(&random) % 2 ? rand_r(&random) : 0xff;
		struct conversion result =
			quietly(file.items, file.count,
				i % 10 ? script_exporter__new : perf_data_exporter__new, &messages);

		if (result.err || result.outcome.damaged_chunks)
			assert_contains(messages, "perf.data");
		readable += result.samples > 0;
		free(result.text);
		vec_free(&file);
	}
	assert_true(readable > 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(our_copy_has_the_same_samples),
		cmocka_unit_test(a_longer_piece_never_gives_fewer_samples),
		cmocka_unit_test(changed_bytes_are_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
