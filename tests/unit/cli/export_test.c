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
	assert_fails(tape.path, "export --format folded -o tests/absent/x", 1, "cannot create");
	assert_fails(tape.path, over_input, 2, "is the recording itself");
	assert_fails(tape.path, "export", 2, "say what to write");
	assert_fails(tape.path, "export --format gif", 2, "cannot write `gif`");
	tape__release(&tape);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_lines_are_merged_and_names_made_safe),
		cmocka_unit_test(a_pipe_can_be_read_and_a_file_written),
		cmocka_unit_test(a_bad_output_fails_the_command),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
