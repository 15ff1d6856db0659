#include "cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

/* Enough of a file to tell its kind. */
#define HEAD_SIZE 8

struct input {
	int fd;
	struct reader *reader;
};

static int report_open_error(const char *path, int err)
{
	const char *advice = "";

	if (err == ENOENT)
		advice = "; make a recording with `truestack record`, or name one with -i";
	else if (err == EACCES)
		advice = "; a recording is private to its owner: use sudo, or chown it to yourself";
	return log_fail(-err, "cannot open %s: %s%s", path, strerror(err), advice);
}

static int open_path(const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat status;

	if (is_stdin && isatty(STDIN_FILENO))
		return log_fail(-EINVAL, "standard input is a terminal; pipe a recording into it");
	AUTO(close)
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return report_open_error(path, errno);
	if (!fstat(fd, &status) && S_ISDIR(status.st_mode))
		return log_fail(-EISDIR, "%s is a folder; name a recording in it with -i", path);
	return move_fd(&fd);
}

static ssize_t read_head(int fd, const char *name, char *head)
{
	ssize_t size = 0;

	while (size < HEAD_SIZE) {
		ssize_t got = read(fd, head + size, HEAD_SIZE - size);

		if (!got)
			break;
		if (got > 0)
			size += got;
		else if (errno != EINTR)
			return log_fail(-errno, "cannot read %s: %s", name, strerror(errno));
	}
	return size;
}

static bool is_perf_data(const char *head)
{
	return !memcmp(head, "PERFILE2", HEAD_SIZE) || !memcmp(head, "2ELIFREP", HEAD_SIZE) ||
	       !memcmp(head, "PERFFILE", HEAD_SIZE);
}

int input__open(const char *path, struct input **out)
{
	AUTO(input__free) struct input *input = xcalloc(1, sizeof(*input));
	const char *name = strcmp(path, "-") ? path : "standard input";
	char head[HEAD_SIZE] = { 0 };

	input->fd = open_path(path);
	if (input->fd < 0)
		return input->fd;
	ssize_t head_size = read_head(input->fd, name, head);

	if (head_size < 0)
		return head_size;
	if (is_perf_data(head))
		return log_fail(
			-EOPNOTSUPP,
			"%s is a perf.data file, which this version cannot read; use `perf report`",
			name);
	int err = reader__new(input->fd, name, head, head_size, &input->reader);

	if (err)
		return err;
	*out = MOVE(input);
	return 0;
}

void input__free(struct input *input)
{
	if (!input)
		return;
	reader__free(input->reader);
	if (input->fd >= 0)
		close(input->fd);
	free(input);
}

const struct source_info *input__info(const struct input *input)
{
	return reader__info(input->reader);
}

int input__run(struct input *input, struct catalog *catalog, struct sink *sink)
{
	return reader__run(input->reader, catalog, sink);
}

const struct read_outcome *input__outcome(const struct input *input)
{
	return reader__outcome(input->reader);
}
