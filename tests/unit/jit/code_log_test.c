/* Perf maps and jitdumps, read while they are being written. */
#include "jit/code_log.h"

#include <sys/mman.h>
#include <unistd.h>

#include "object/fixture.h"

#define PID 7

static struct code_log new_log(enum log_format format)
{
	return (struct code_log){ format, memfd_create("log", MFD_CLOEXEC), PID, 100 };
}

static void append(struct code_log *log, const void *bytes, size_t size)
{
	assert_int_equal(write(log->fd, bytes, size), size);
}

static const char *name_then(struct code_log *log, uint64_t address, uint64_t time_ns)
{
	struct jit_code code;

	code_log__read(log);
	return code_log__find(log, address, time_ns, &code) ? code.name : "";
}

/* For a sample that is taken after one read and named after the next. */
static const char *name_now(struct code_log *log, uint64_t address)
{
	code_log__read(log);
	return name_then(log, address, monotonic_ns());
}

static void reads_each_runtimes_lines(void **state)
{
	static const char text[] = "\xef\xbb\xbf"
				   "1000 10 JS:*f /a b.js:1:2\n"
				   "0x0000000000002000 0x0000000000000010 int A.f(int)\r\n"
				   "the rest of a regular expression\n\n"
				   "10000000000003000 10 too far\n"
				   "ffffffffffffffff 10 wraps\n"
				   "4000 ffffffffff too large\n"
				   "5A00\t1f  py::g:x.py\n";
	struct code_log log = new_log(LOG_PERF_MAP);

	append(&log, text, strlen(text));
	assert_string_equal(name_now(&log, 0x100f), "JS:*f /a b.js:1:2");
	assert_string_equal(name_now(&log, 0x2000), "int A.f(int)");
	assert_string_equal(name_now(&log, 0x5a1e), "py::g:x.py");
	assert_int_equal(log.table.ranges.count, 3);
	code_log__close(&log);
}

static void half_a_line_is_never_a_name(void **state)
{
	static const char line[] = "1000 100 second\n";
	struct code_log log = new_log(LOG_PERF_MAP);

	append(&log, "1000 100 first\n", 15);
	for (size_t i = 0; i < strlen(line); i++) {
		assert_string_equal(name_now(&log, 0x10ff), i < strlen("1000 100 ") ? "first" : "");
		append(&log, line + i, 1);
	}
	assert_string_equal(name_now(&log, 0x10ff), "second");
	append(&log, "1000 100 thi", 12);
	assert_string_equal(name_now(&log, 0x10ff), "");
	code_log__close(&log);
}

static void a_very_long_name_is_cut(void **state)
{
	struct code_log log = new_log(LOG_PERF_MAP);

	dprintf(log.fd, "1000 10 %0*d2000 10 inside\n3000 10 after\n", 2 * (int)CODE_LOG_BUFFER - 8,
		0);
	assert_int_equal(strlen(name_now(&log, 0x1000)), CODE_MAX_NAME);
	assert_string_equal(name_now(&log, 0x2000), "");
	assert_string_equal(name_now(&log, 0x3000), "after");
	code_log__close(&log);
}

static void a_rewritten_map_forgets_the_old_one(void **state)
{
	struct code_log log = new_log(LOG_PERF_MAP);

	dprintf(log.fd, "1000 10 a\n2000 10 b\n");
	assert_string_equal(name_now(&log, 0x2000), "b");
	uint64_t before = monotonic_ns();

	assert_int_equal(pwrite(log.fd, "1000 10 c\n3000 10 d\n", 20, 0), 20);
	assert_string_equal(name_then(&log, 0x1000, before), "");
	assert_string_equal(name_now(&log, 0x1000), "c");
	assert_string_equal(name_now(&log, 0x2000), "");
	code_log__close(&log);
}

static struct code_log new_dump(uint32_t pid)
{
	struct code_log log = new_log(LOG_JITDUMP);
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, pid };

	append(&log, header, sizeof(header));
	return log;
}

/* `missing` bytes of the code are still in the writer's buffer. */
static void add_load(struct code_log *log, uint64_t time_ns, uint64_t start, uint64_t size,
		     const char *name, size_t missing)
{
	uint64_t record[] = {
		(56 + strlen(name) + 1 + size) << 32, time_ns, PID, start, start, size, 0
	};
	AUTO(free) void *code = xcalloc(1, size);

	append(log, record, sizeof(record));
	append(log, name, strlen(name) + 1);
	append(log, code, size - missing);
}

static void a_jitdump_says_when_code_came_and_moved(void **state)
{
	struct code_log log = new_dump(PID);
	uint64_t move[] = { 1 | 64ULL << 32, 400, PID, 0x9000, 0x1000, 0x9000, 16, 0 };
	uint64_t unknown[] = { 99 | 24ULL << 32, 0, 0 };

	add_load(&log, 200, 0x1000, 3 * CODE_LOG_BUFFER, "first", 0);
	append(&log, unknown, sizeof(unknown));
	add_load(&log, 300, 0x1000, 16, "second", 0);
	append(&log, move, sizeof(move));
	assert_string_equal(name_then(&log, 0x1000, 199), "");
	assert_string_equal(name_then(&log, 0x1000, 299), "first");
	assert_string_equal(name_then(&log, 0x1000, 300), "second");
	assert_string_equal(name_then(&log, 0x1000, 400), "");
	assert_string_equal(name_then(&log, 0x9000, 399), "first");
	assert_string_equal(name_then(&log, 0x9000, 400), "second");
	code_log__close(&log);
}

static void a_jitdump_that_is_cut_tells_only_of_the_past(void **state)
{
	struct code_log log = new_dump(PID);

	add_load(&log, 200, 0x1000, 16, "first", 0);
	add_load(&log, 300, 0x2000, 2 * CODE_MAX_NAME, "second", 1);
	assert_string_equal(name_then(&log, 0x1000, 250), "first");
	assert_string_equal(name_then(&log, 0x1000, 350), "");
	append(&log, "", 1);
	assert_string_equal(name_then(&log, 0x1000, 350), "first");
	code_log__close(&log);
}

static void another_processs_jitdump_is_refused(void **state)
{
	struct code_log log = new_dump(PID + 1);

	add_load(&log, 200, 0x1000, 16, "first", 0);
	assert_string_equal(name_now(&log, 0x1000), "");
	assert_true(log.is_refused);
	code_log__close(&log);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_each_runtimes_lines),
		cmocka_unit_test(half_a_line_is_never_a_name),
		cmocka_unit_test(a_very_long_name_is_cut),
		cmocka_unit_test(a_rewritten_map_forgets_the_old_one),
		cmocka_unit_test(a_jitdump_says_when_code_came_and_moved),
		cmocka_unit_test(a_jitdump_that_is_cut_tells_only_of_the_past),
		cmocka_unit_test(another_processs_jitdump_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
