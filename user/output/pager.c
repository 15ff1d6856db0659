#include "output/pager.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "system/spawn.h"

#define MAX_CELLS 10000

static const char *pager_command(void)
{
	return getenv("TRUESTACK_PAGER") ?: getenv("PAGER") ?: "less 2>/dev/null";
}

static int size_from(const char *variable, int terminal_size, int usual)
{
	uint64_t value;

	if (!parse_u64(getenv(variable) ?: "", &value) && value && value <= MAX_CELLS)
		return value;
	return terminal_size ?: usual;
}

void pager__start(struct pager *pager, bool may_page)
{
	const char *terminal = getenv("TERM") ?: "", *no_colour = getenv("NO_COLOR") ?: "";
	bool is_capable = *terminal && strcmp(terminal, "dumb");
	struct winsize size;

	*pager = (struct pager){ .screen.out = stdout };
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return;
	pager->screen.width = size_from("COLUMNS", size.ws_col, 80);
	pager->screen.colour = is_capable && !*no_colour;
	pager->height = size_from("LINES", size.ws_row, 24);
	if (!may_page || !is_capable || !*pager_command())
		return;
	/* Held back in a file, so that a pager that quits early breaks no pipe. */
	AUTO(close) int fd = memfd_create("report", MFD_CLOEXEC);
	FILE *held = fd < 0 ? NULL : fdopen(fd, "w+");

	if (held) {
		pager->screen.out = held;
		move_fd(&fd);
	}
}

static bool fills_terminal(FILE *held, int height)
{
	int c;

	rewind(held);
	while (height && (c = fgetc(held)) != EOF)
		height -= c == '\n';
	return !height;
}

/* False if there is no pager to run. Ctrl-C belongs to the pager while it does. */
static bool run_pager(int fd)
{
	const char *environment[3] = { 0 }, **next = environment;

	if (!getenv("LESS"))
		*next++ = "LESS=FRX";
	/* Whoever may run only this program as root must not get a shell out of it. */
	if (getenv("SUDO_UID"))
		*next = "LESSSECURE=1";
	if (lseek(fd, 0, SEEK_SET))
		return false;
	sighandler_t before = signal(SIGINT, SIG_IGN);
	int status = spawn_and_wait(&(struct spawn_options){
		.argv = (const char *[]){ "/bin/sh", "-c", pager_command(), NULL },
		.fds = { fd },
		.fd_count = 1,
		.environment = environment });

	signal(SIGINT, before);
	return status >= 0 && status != STATUS_NOT_FOUND && status != STATUS_CANNOT_RUN;
}

void pager__finish(struct pager *pager)
{
	char bytes[16 * KIB];
	size_t size;

	if (pager->screen.out == stdout)
		return;
	AUTO(fclose) FILE *held = MOVE(pager->screen.out);

	if (fills_terminal(held, pager->height) && run_pager(fileno(held)))
		return;
	/* The pager shared the file's position, behind the back of `held`. */
	for (off_t at = 0; (ssize_t)(size = pread(fileno(held), bytes, sizeof(bytes), at)) > 0;
	     at += size)
		fwrite(bytes, 1, size, stdout);
}
