#include "cli/invoke.h"

#include <getopt.h>
#include <unistd.h>

#include "cli/commands.h"

struct invocation invoke(const char *path, const char *line)
{
	AUTO(free) char *copy = xstrdup(line);
	char *rest = copy, *argv[32] = { strsep(&rest, " "), "-i", (char *)path };
	struct diversion out = divert(STDOUT_FILENO), err = divert(STDERR_FILENO);
	struct invocation invocation;
	int argc = 3;

	while (rest)
		argv[argc++] = strsep(&rest, " ");
	optind = 0;
	invocation.status = (strcmp(copy, "export") ? cmd_report : cmd_export)(argc, argv);
	invocation.err = diversion__end(&err);
	invocation.out = diversion__end(&out);
	return invocation;
}

void invocation__release(struct invocation *invocation)
{
	free(invocation->out);
	free(invocation->err);
}

void assert_prints(const char *path, const char *line, const char *expected)
{
	struct invocation invocation = invoke(path, line);
	AUTO(free) char *quoted = xstrdup(expected);

	for (char *at = quoted; (at = strchr(at, '\''));)
		*at = '"';
	assert_string_equal(invocation.err, "");
	assert_string_equal(invocation.out, quoted);
	assert_int_equal(invocation.status, 0);
	invocation__release(&invocation);
}

void assert_fails(const char *path, const char *line, int status, const char *message)
{
	struct invocation invocation = invoke(path, line);

	assert_contains(invocation.err, message);
	assert_string_equal(invocation.out, "");
	assert_int_equal(invocation.status, status);
	invocation__release(&invocation);
}

void record_example(struct tape *tape)
{
	tape__start(tape, 1);
	tape__put(tape, (struct event){ EVENT_FORK, false, 10, 10, .fork = { 1, 1 } });
	tape__put(tape, (struct event){ EVENT_EXEC, false, 10, 10, .exec = { "app", "/bin/app" } });
	tape__put(tape, (struct event){ EVENT_CMDLINE, false, 10, 10, .cmdline = "app -v" });
	tape__put(tape, (struct event){ EVENT_MMAP, false, 10, 10,
					.mmap = { 0x1000, 0x3000, 0x1000, "/bin/app" } });
	tape__put(tape,
		  tape__sample(tape, 10, "app", "app:main;app:_ZN1a4walkEi;app:_ZN1a4walkEi"));
	tape__put(tape,
		  tape__sample(tape, 10, "app", "app:main;app:_ZN1a4walkEi;app:_ZN1a4walkEi+4"));
	struct event event = tape__sample(tape, 10, "app", "app:main;libc:read");

	event.tid = 11;
	event.sample.kernel_stack = tape__stack(tape, "[kernel.kallsyms]:entry;[kernel.kallsyms]:");
	tape__put(tape, event);
	event = tape__sample(tape, 20, "db;\n", "?;libc:");
	event.sample.end = STACK_NO_MAPPING;
	event.sample.cpu = 3;
	event.sample.cgroup = "/system.slice/db.service";
	tape__put(tape, event);
	tape__put(tape, (struct event){ EVENT_IDLE, .counted = { 50 } });
	for (int loss = 0; loss <= LOSS_TICKS_MISSED; loss++)
		tape__put(tape, (struct event){ EVENT_LOST, .counted = { 1 << loss, loss } });
	tape__put(tape, (struct event){ EVENT_EXIT, false, 10, 10 });
	tape__finish(tape);
}
