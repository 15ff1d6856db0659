#include "tui/backlog.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"

#define HELD_BYTES (64 * KIB)

struct backlog {
	int originals[3]; /* by descriptor; -1 if it was left alone */
	int pipe_fd, stop_fd;
	pthread_t thread;
	bool started;
	pthread_mutex_t lock;
	bool released;
	uint64_t bytes; /* ever */
	char ring[HELD_BYTES];
};

static void print(const struct backlog *backlog, const char *bytes, size_t size)
{
	int fd = backlog->originals[backlog->originals[STDERR_FILENO] < 0 ? STDOUT_FILENO
									  : STDERR_FILENO];

	for (ssize_t done; size && (done = write(fd, bytes, size)) > 0; size -= done)
		bytes += done;
}

static void take(struct backlog *backlog)
{
	LOCKED(&backlog->lock);
	char bytes[HELD_BYTES];
	ssize_t size = read(backlog->pipe_fd, bytes, sizeof(bytes));

	if (size > 0 && backlog->released)
		print(backlog, bytes, size);
	for (ssize_t i = 0; !backlog->released && i < size; i++)
		backlog->ring[backlog->bytes++ % HELD_BYTES] = bytes[i];
}

static void *run(void *context)
{
	struct backlog *backlog = context;
	struct pollfd fds[] = { { backlog->pipe_fd, POLLIN }, { backlog->stop_fd, POLLIN } };

	while (poll(fds, ARRAY_SIZE(fds), -1) < 0 || !fds[1].revents)
		take(backlog);
	return NULL;
}

static int redirect(struct backlog *backlog, int fd, int replacement)
{
	if (!isatty(fd))
		return 0;
	backlog->originals[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return backlog->originals[fd] < 0 || dup2(replacement, fd) < 0 ? -errno : 0;
}

static int connect_all(struct backlog *backlog)
{
	AUTO(close) int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	int ends[2];

	if (nothing < 0 || backlog->stop_fd < 0 || pipe2(ends, O_CLOEXEC))
		return -errno;
	AUTO(close) int write_end = ends[1];

	backlog->pipe_fd = ends[0];
	fcntl(backlog->pipe_fd, F_SETFL, O_NONBLOCK);
	/* So that a command run as another user can open /dev/stdout. */
	fchmod(write_end, 0622);
	return redirect(backlog, STDIN_FILENO, nothing) ?: redirect(backlog, STDOUT_FILENO, write_end)
		       ?: redirect(backlog, STDERR_FILENO, write_end);
}

int backlog__new(struct backlog **out)
{
	struct backlog *backlog = xcalloc(1, sizeof(*backlog));

	memset(backlog->originals, -1, sizeof(backlog->originals));
	backlog->pipe_fd = -1;
	backlog->stop_fd = eventfd(0, EFD_CLOEXEC);
	int err = connect_all(backlog);

	if (!err) {
		*out = backlog;
		return 0;
	}
	backlog__free(backlog);
	return log_fail(err, "cannot redirect the command's output: %s", strerror(-err));
}

int backlog__start(struct backlog *backlog)
{
	int err = thread_start(&backlog->thread, run, backlog);

	backlog->started = !err;
	return err ? log_fail(err, "cannot start a thread: %s", strerror(-err)) : 0;
}

/* From the start of a line, if the beginning is gone. The lock is held. */
static char *copy_held(const struct backlog *backlog, size_t *size)
{
	uint64_t from = backlog->bytes - min_u64(backlog->bytes, HELD_BYTES), at = from;
	char *text = xmalloc(HELD_BYTES + 1);

	while (from && at < backlog->bytes && backlog->ring[at++ % HELD_BYTES] != '\n')
		;
	for (at = at < backlog->bytes ? at : from, *size = 0; at < backlog->bytes; at++)
		text[(*size)++] = backlog->ring[at % HELD_BYTES];
	text[*size] = '\0';
	return text;
}

void backlog__release(struct backlog *backlog)
{
	take(backlog);
	LOCKED(&backlog->lock);
	size_t size;
	AUTO(free) char *text = copy_held(backlog, &size);
	AUTO(free)
	char *notice = xasprintf("truestack: the first %s of output are not shown\n",
				 format_size(backlog->bytes - size).text);

	if (backlog->bytes > size)
		print(backlog, notice, strlen(notice));
	print(backlog, text, size);
	backlog->bytes = 0;
	backlog->released = true;
}

void backlog__free(struct backlog *backlog)
{
	if (!backlog)
		return;
	if (backlog->started) {
		eventfd_write(backlog->stop_fd, 1);
		pthread_join(backlog->thread, NULL);
	}
	backlog__release(backlog);
	for (int fd = 0; fd < (int)ARRAY_SIZE(backlog->originals); fd++) {
		if (backlog->originals[fd] >= 0)
			dup2(backlog->originals[fd], fd);
		close_auto(&backlog->originals[fd]);
	}
	close_auto(&backlog->pipe_fd);
	close_auto(&backlog->stop_fd);
	free(backlog);
}

char *backlog__text(struct backlog *backlog)
{
	LOCKED(&backlog->lock);
	size_t size;
	char *text = copy_held(backlog, &size);

	for (size_t i = 0; i < size; i++)
		text[i] = text[i] ?: '_';
	return text;
}

bool backlog__is_empty(struct backlog *backlog)
{
	LOCKED(&backlog->lock);

	return !backlog->bytes;
}
