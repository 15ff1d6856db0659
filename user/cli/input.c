#include "cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/commands.h"
#include "perfdata/reader.h"
#include "recording/reader.h"
#include "store/archive.h"

struct input {
	struct opened_file file;
	struct finder *finder;
	struct source *source;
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

static int read_head(struct opened_file *file)
{
	memset(file->head, 0, sizeof(file->head));
	for (file->head_size = 0; file->head_size < sizeof(file->head);) {
		ssize_t got = read(file->fd, file->head + file->head_size,
				   sizeof(file->head) - file->head_size);

		if (!got)
			break;
		if (got > 0)
			file->head_size += got;
		else if (errno != EINTR)
			return log_fail(-errno, "cannot read %s: %s", file->name, strerror(errno));
	}
	return 0;
}

static int open_source(struct opened_file *file, struct finder *finder, struct source **out)
{
	int err = read_head(file);

	if (!err && archive__recognises(file)) {
		int fd = archive__open(file, finder);

		close(file->fd);
		file->fd = fd;
		err = fd < 0 ? fd : read_head(file);
	}
	if (err)
		return err;
	return perfdata__recognises(file) ? perfdata__open(file, finder, out)
					  : reader__open(file, out);
}

int input__open(const struct input_options *options, struct input **out)
{
	AUTO(input__free) struct input *input = xcalloc(1, sizeof(*input));
	const char *path = options->paths.count ? options->paths.items[options->paths.count - 1]
						: DEFAULT_RECORDING;
	struct source *source;

	input->finder = finder__new(&options->search);
	input->file.name = strcmp(path, "-") ? path : "standard input";
	input->file.fd = open_path(path);
	int err = input->file.fd < 0 ? input->file.fd
				     : open_source(&input->file, input->finder, &source);

	if (err)
		return err;
	input->source =
		annotate(source, input->finder,
			 options->no_inline && options->detail == DETAIL_INLINES ? DETAIL_LINES
										 : options->detail);
	*out = MOVE(input);
	return 0;
}

void input__free(struct input *input)
{
	if (!input)
		return;
	source__free(input->source);
	finder__free(input->finder);
	close_auto(&input->file.fd);
	free(input);
}

const struct source_info *input__info(const struct input *input)
{
	return input->source->info;
}

int input__run(struct input *input, struct catalog *catalog, struct sink *sink)
{
	return input->source->run(input->source, catalog, sink);
}

const struct read_outcome *input__outcome(const struct input *input)
{
	return input->source->outcome;
}

struct finder *input__finder(const struct input *input)
{
	return input->finder;
}
