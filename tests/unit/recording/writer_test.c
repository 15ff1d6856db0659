#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "recording/random_stream.h"

static void assert_round_trip(struct tape *tape)
{
	tape__finish(tape);
	struct playback playback = playback__of_file(tape->fd);

	assert_string_equal(playback.messages, "");
	assert_int_equal(playback.err, 0);
	assert_true(playback.outcome.finished);
	assert_int_equal(playback.outcome.end_ns, TAPE_START_NS + 2 * NS_PER_SEC);
	assert_int_equal(playback.read.lines.count, tape->written.lines.count);
	for (size_t i = 0; i < playback.read.lines.count; i++)
		assert_string_equal(playback.read.lines.items[i], tape->written.lines.items[i]);
	assert_int_equal(writer__size(tape->writer), lseek(tape->fd, 0, SEEK_END));
	playback__release(&playback);
	tape__release(tape);
}

static void random_streams_come_back_exactly(void **state)
{
	for (uint64_t run = 1; run <= 40; run++) {
		uint64_t seed = run;
		struct tape tape;

		tape__start(&tape, 2);
		for (int chunk = 0; chunk < 5; chunk++) {
			put_random_events(&tape, &seed, random_next(&seed) % 200, run % 2);
			tape__flush(&tape);
		}
		assert_round_trip(&tape);
	}
}

static void the_deepest_stack_may_span_chunks(void **state)
{
	char name[600];
	uint32_t stack = 0;
	struct tape tape;

	tape__start(&tape, 1);
	for (int depth = 0; depth < STACK_MAX_FRAMES; depth++) {
		snprintf(name, sizeof(name), "app:%0500d", depth);
		uint32_t frame = catalog__stack(tape.catalog, tape__stack(&tape, name)).frame;

		stack = catalog__add_stack(tape.catalog, stack, frame);
	}
	struct event event = tape__sample(&tape, 1, "deep", "app:main");

	event.sample.kernel_stack = stack;
	tape__put(&tape, event);
	assert_round_trip(&tape);
}

static void a_writer_that_is_never_flushed_ends_chunks_itself(void **state)
{
	char cmdline[STRING_MAX_LENGTH + 1] = "";
	struct tape tape;

	memset(cmdline, 'x', STRING_MAX_LENGTH);
	tape__start(&tape, 1);
	for (size_t i = 0; i < 2 * CHUNK_MAX_RAW / STRING_MAX_LENGTH; i++)
		tape__put(&tape, (struct event){ EVENT_CMDLINE, .cmdline = cmdline });
	assert_round_trip(&tape);
}

static void only_what_samples_need_is_written(void **state)
{
	char name[32];
	struct tape tape;

	tape__start(&tape, 1);
	size_t before = tape__flush(&tape);

	for (unsigned int i = 0; i < 5000; i++) {
		snprintf(name, sizeof(name), "app:unused%u", i * 2654435761U);
		tape__stack(&tape, name);
	}
	for (int i = 0; i < 1000; i++)
		tape__put(&tape, tape__sample(&tape, 1, "app", "app:main;app:spin"));
	assert_in_range(tape__flush(&tape) - before, 1, 500);
	assert_round_trip(&tape);
}

static void a_full_disk_is_reported_once_and_spares_earlier_chunks(void **state)
{
	struct rlimit saved, limit;
	uint64_t seed = 1;
	struct tape tape;

	tape__start(&tape, 2);
	put_random_events(&tape, &seed, 300, false);
	getrlimit(RLIMIT_FSIZE, &saved);
	limit = (struct rlimit){ tape__flush(&tape) + 100, saved.rlim_max };
	put_random_events(&tape, &seed, 300, false);
	struct diversion diversion = divert(STDERR_FILENO);

	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &limit);
	int first = writer__flush(tape.writer), second = writer__finish(tape.writer, 1);

	setrlimit(RLIMIT_FSIZE, &saved);
	AUTO(free) char *messages = diversion__end(&diversion);
	struct playback playback = playback__of_file(tape.fd);

	assert_int_equal(first, -EFBIG);
	assert_int_equal(second, -EFBIG);
	assert_contains(messages, "cannot write to tape: File too large");
	assert_ptr_equal(strchr(messages, '\n'), strrchr(messages, '\n'));
	assert_int_equal(playback.read.lines.count, 300);
	assert_contains(playback.messages, "unfinished");
	playback__release(&playback);
	tape__release(&tape);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_streams_come_back_exactly),
		cmocka_unit_test(the_deepest_stack_may_span_chunks),
		cmocka_unit_test(a_writer_that_is_never_flushed_ends_chunks_itself),
		cmocka_unit_test(only_what_samples_need_is_written),
		cmocka_unit_test(a_full_disk_is_reported_once_and_spares_earlier_chunks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
