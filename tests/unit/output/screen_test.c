#include "output/screen.h"

#include "recording/tape.h"

static char *shown(int width, const char *text, bool wrapped)
{
	char *result;
	size_t size;
	struct screen screen = { open_memstream(&result, &size), width };

	screen__put(&screen, "> ");
	if (wrapped)
		screen__paragraph(&screen, "%s", text);
	else
		screen__put(&screen, text);
	fclose(screen.out);
	return result;
}

static void text_is_cut_in_the_middle_or_wrapped(void **state)
{
	static const struct {
		int width;
		bool wrapped;
		const char *text, *expected;
	} cases[] = {
		{ 0, false, "a::long::name\033", "> a::long::name_" },
		{ 15, false, "a::long::name", "> a::long::name" },
		{ 13, false, "a::long::name", "> a::l...name" },
		{ 12, false, "一二三四五六", "> 一...五六" },
		{ 11, true, "one two three four", "> one two\n  three\n  four\n" },
		{ 0, true, "one  two", "> one  two\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(free) char *text = shown(cases[i].width, cases[i].text, cases[i].wrapped);

		assert_string_equal(text, cases[i].expected);
	}
}

static void source_text_loses_its_end(void **state)
{
	char text[16] = "";
	struct screen screen = { fmemopen(text, sizeof(text), "w"), 10 };

	screen__put_head(&screen, "total += next;");
	fclose(screen.out);
	assert_string_equal(text, "total +...");
}

static void no_line_is_wider_than_the_screen(void **state)
{
	static const char *const pieces[] = { "a", " ", "é", "語", "e\u0301", "\xff", "\n" };
	unsigned seed = 1;

	for (int round = 0; round < 5000; round++) {
		char input[256] = "", *end = input;
		int width = 1 + rand_r(&seed) % 40;

		for (int i = rand_r(&seed) % 60; i; i--)
			end = stpcpy(end, pieces[rand_r(&seed) % ARRAY_SIZE(pieces)]);
		AUTO(free) char *text = shown(width, input, round % 2);

		for (char *rest = text; rest;)
			assert_in_range(text_cells(strsep(&rest, "\n")), 0, width);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_is_cut_in_the_middle_or_wrapped),
		cmocka_unit_test(source_text_loses_its_end),
		cmocka_unit_test(no_line_is_wider_than_the_screen),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
