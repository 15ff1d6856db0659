#include <unistd.h>

#include "cli/invoke.h"

static const char folded[] = "app;main;a::walk;a::walk 2\n"
			     "app;main;read;entry_[k];[kernel.kallsyms+0x1234]_[k] 1\n"
			     "db__;[truncated];[unknown];[libc+0x1234] 1\n";

static void equal_lines_are_merged_and_names_made_safe(void **state)
{
	struct tape tape;

	record_example(&tape);
	assert_prints(tape.path, "export --format folded", folded);
	tape__release(&tape);
}

static void a_pipe_can_be_read_and_a_file_written(void **state)
{
	AUTO(close) int saved = dup(STDIN_FILENO);
	AUTO(close) int out = file_holding("", 0);
	AUTO(free) char *line = xasprintf("export --format folded -o /proc/self/fd/%d", out);
	struct tape tape;
	int ends[2];

	record_example(&tape);
	struct bytes file = file_contents(tape.fd);

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], file.items, file.count), file.count);
	close(ends[1]);
	dup2(ends[0], STDIN_FILENO);
	assert_prints("-", line, "");
	dup2(saved, STDIN_FILENO);
	close(ends[0]);
	vec_free(&file);
	file = file_contents(out);
	assert_string_equal((char *)file.items, folded);
	vec_free(&file);
	tape__release(&tape);
}

static void a_bad_output_fails_the_command(void **state)
{
	struct tape tape;

	record_example(&tape);
	AUTO(free) char *over_input = xasprintf("export --format folded -o %s", tape.path);

	assert_fails(tape.path, "export --format folded -o /dev/full", 1, "No space left");
	assert_fails(tape.path, "export --format folded -o tests/absent/x", 1, "cannot write");
	assert_fails(tape.path, over_input, 2, "is the recording itself");
	assert_fails(tape.path, "export", 2, "say what to write");
	assert_fails(tape.path, "export --format gif", 2, "cannot write `gif`");
	tape__release(&tape);
}

static void assert_speedscope(size_t repeats, const char *weights, const char *warning)
{
	struct tape tape;

	tape__start(&tape, 1);
	struct event shallow = tape__sample(&tape, 10, "app", "app:main"), deep = shallow;
	uint32_t frame = catalog__stack(tape.catalog, shallow.sample.user_stack).frame;

	for (int i = 1; i < 10000; i++)
		deep.sample.user_stack =
			catalog__add_stack(tape.catalog, deep.sample.user_stack, frame);
	struct sink *sink = writer__sink(tape.writer);

	for (size_t i = 0; i < repeats + 2; i++) {
		struct event event = i && i <= repeats ? deep : shallow;

		event.time_ns = TAPE_START_NS + i * NS_PER_MS;
		assert_int_equal(sink->event(sink, &event), 0);
	}
	tape__finish(&tape);
	struct invocation invocation = invoke(tape.path, "export --format speedscope");

	assert_contains(invocation.out, weights);
	assert_contains(invocation.err, warning);
	invocation__release(&invocation);
	tape__release(&tape);
}

static void speedscope_keeps_the_order_of_time_until_it_is_too_large(void **state)
{
	assert_speedscope(1, "0], [0]], \"weights\": [1, 1, 1]", "");
	assert_speedscope(1100, "\"weights\": [2, 1100]", "equal stacks are merged");
}

/* Other tests open these in their readers; here they run under the sanitizers. */
static void every_format_is_written_with_and_without_samples(void **state)
{
	static const char *const formats[] = { "html", "svg", "speedscope", "pprof" };
	struct tape tape;

	record_example(&tape);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(formats); i++) {
		AUTO(free)
		char *line =
			xasprintf("export --format %s%s", formats[i / 2], i % 2 ? " --pid 9" : "");
		struct invocation invocation = invoke(tape.path, line);

		assert_int_equal(invocation.status, 0);
		assert_true(*invocation.out);
		assert_int_equal(!!strstr(invocation.err, "no sample passes"), i % 2);
		invocation__release(&invocation);
	}
	tape__release(&tape);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_lines_are_merged_and_names_made_safe),
		cmocka_unit_test(a_pipe_can_be_read_and_a_file_written),
		cmocka_unit_test(a_bad_output_fails_the_command),
		cmocka_unit_test(speedscope_keeps_the_order_of_time_until_it_is_too_large),
		cmocka_unit_test(every_format_is_written_with_and_without_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
