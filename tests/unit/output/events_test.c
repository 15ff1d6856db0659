#include <errno.h>
#include <unistd.h>

#include "output/events.h"
#include "recording/tape.h"

static const struct event events[] = {
	{ EVENT_FORK, true, 2, 3, 1500000000, .fork = { 1, 1 } },
	{ EVENT_EXEC, .exec = { "a\"\\\n\xe2\x82", "/\xc3\xa9\x1b[2J" } },
	{ EVENT_MMAP, .mmap = { 0x1000, 0x2000, 0, "[vdso]" } },
	{ EVENT_CMDLINE, .cmdline = "unseen" },
	{ EVENT_STALE, .pid = 7 },
};

static void assert_printed(enum events_format format, const char *expected)
{
	struct events_printer printer;
	AUTO(free) char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	events_printer__init(&printer, out, format);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		assert_int_equal(printer.sink.event(&printer.sink, &events[i]), 0);
	fclose(out);
	assert_string_equal(text, expected);
}

#define LINE(type, pid)                                          \
	"{\"time_ns\": 0, \"type\": \"" type "\", \"pid\": " pid \
	", \"tid\": 0, \"synthesized\": false, "

static void json_is_well_formed_whatever_the_names(void **state)
{
	/* clang-format off */
	assert_printed(EVENTS_JSON,
		"{\"time_ns\": 1500000000, \"type\": \"FORK\", \"pid\": 2, \"tid\": 3, "
		"\"synthesized\": true, \"ppid\": 1, \"ptid\": 1}\n"
		LINE("EXEC", "0") "\"comm\": \"a\\\"\\\\\\u000a\\ufffd\\ufffd\", "
		"\"path\": \"/\xc3\xa9\\u001b[2J\"}\n"
		LINE("MMAP", "0") "\"start\": \"0x1000\", \"end\": \"0x2000\", "
		"\"offset\": \"0x0\", \"path\": \"[vdso]\"}\n"
		LINE("LOST", "7") "\"count\": 0, \"reason\": \"stale\"}\n");
	/* clang-format on */
}

static void text_cannot_steer_a_terminal(void **state)
{
	assert_printed(EVENTS_TEXT,
		       "     1.500000       2/3       FORK   from 1/1 (synthesized)\n"
		       "     0.000000       0/0       EXEC   a\"\\___ /\xc3\xa9_[2J\n"
		       "     0.000000       0/0       MMAP   0x1000-0x2000 @ 0x0 [vdso]\n"
		       "     0.000000       7/0       LOST   0 stale\n");
}

static void a_write_error_stops_the_source(void **state)
{
	AUTO(fclose) FILE *out = fopen("/dev/full", "w");
	struct diversion diversion = divert(STDERR_FILENO);
	struct events_printer printer;
	int err = 0;

	events_printer__init(&printer, out, EVENTS_TEXT);
	for (int i = 0; !err && i < 10000; i++)
		err = printer.sink.event(&printer.sink, &events[0]);
	AUTO(free) char *messages = diversion__end(&diversion);

	assert_int_equal(err, -ENOSPC);
	assert_contains(messages, "free some space");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(json_is_well_formed_whatever_the_names),
		cmocka_unit_test(text_cannot_steer_a_terminal),
		cmocka_unit_test(a_write_error_stops_the_source),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
