#include "debuginfo/source_text.h"

#include <sys/stat.h>
#include <unistd.h>

#include "recording/tape.h"

#define CONTENTS(text) text, sizeof(text) - 1

static char *line_of(const void *bytes, size_t size, mode_t mode, uint32_t line)
{
	AUTO(close) int fd = file_holding(bytes, size);
	AUTO(free) char *path = xasprintf("/proc/self/fd/%d", fd);

	assert_int_equal(fchmod(fd, mode), 0);
	AUTO(source_text__free)
	struct source_text *text = source_text__open(&(struct source_search){ 0 }, path);

	return text ? source_text__line(text, line) : NULL;
}

static void lines_end_as_compilers_see_them(void **state)
{
	static const char *const expected[] = { NULL, "a", "b c", "", "d", "e", NULL };

	for (uint32_t i = 0; i < ARRAY_SIZE(expected); i++) {
		AUTO(free)
		char *line = line_of(CONTENTS("\xef\xbb\xbf"
					      "a\r\n\t b\tc \n\nd\re"),
				     0644, i);

		assert_string_equal(line ?: "none", expected[i] ?: "none");
	}
}

static void only_text_is_shown(void **state)
{
	const struct source_search nowhere = { 0 };

	assert_null(line_of(CONTENTS("a\n\0"), 0644, 1));
	assert_null(source_text__open(&nowhere, "/dev/zero"));
	assert_null(source_text__open(&nowhere, "/"));
	assert_null(source_text__open(&nowhere, "Makefile"));
}

static void root_shows_no_private_file(void **state)
{
	if (getuid()) {
		print_message("only root has more rights than its reader should see\n");
		skip();
	}
	assert_null(line_of(CONTENTS("secret"), 0640, 1));
}

static void a_folder_may_hold_any_tail_of_the_path(void **state)
{
	const struct source_search search = { .source_dir = "tests/fixtures" };
	AUTO(source_text__free)
	struct source_text *text = source_text__open(&search, "/build/1.0/lines/kernel.c");

	assert_non_null(text);
	AUTO(free) char *line = source_text__line(text, 6);

	assert_string_equal(line, "port = value;");
	assert_null(source_text__open(&search, "../../Makefile"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_end_as_compilers_see_them),
		cmocka_unit_test(only_text_is_shown),
		cmocka_unit_test(root_shows_no_private_file),
		cmocka_unit_test(a_folder_may_hold_any_tail_of_the_path),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
