#include "cli/input.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/input_list.h"
#include "event/redact.h"
#include "fleet/merge.h"
#include "perfdata/reader.h"
#include "recording/reader.h"
#include "store/archive.h"

/* Of more files than this, only the one that is being read is open. */
#define MAX_OPEN_FILES 64

struct input_file {
	struct piece piece;
	const struct listed_file *listed;
	struct finder *finder;
	struct opened_file file;
	struct source *source; /* NULL while it is closed */
	bool stays_open, no_arguments;
};

struct input {
	struct input_list list;
	struct input_file *files; /* one for each of the list */
	struct finder *finder;
	struct source *source;
};

static void report_open_error(const char *path, int err)
{
	const char *advice = "";

	if (err == ENOENT)
		advice = "; make a recording with `truestack record`, or name one with -i";
	else if (err == EACCES)
		advice = "; a recording is private to its owner: use sudo, or chown it to yourself";
	log_error("cannot open %s: %s%s", path, strerror(err), advice);
}

static int open_listed(const struct listed_file *listed)
{
	if (!strcmp(listed->path, "-") && isatty(STDIN_FILENO))
		return log_fail(-EINVAL, "standard input is a terminal; pipe a recording into it");
	int fd = listed_file__open(listed);

	if (fd >= 0 || (fd == -ENOENT && listed->is_in_folder))
		return fd;
	report_open_error(listed->path, -fd);
	return -EIO;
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

static int open_source(struct input_file *self)
{
	struct opened_file *file = &self->file;
	int err = read_head(file);

	if (!err && archive__recognises(file)) {
		int fd = archive__open(file, self->finder);

		close(file->fd);
		file->fd = fd;
		self->stays_open = true;
		err = fd < 0 ? fd : read_head(file);
	}
	if (err)
		return err;
	err = perfdata__recognises(file) ? perfdata__open(file, self->finder, &self->source)
					 : reader__open(file, &self->source);
	if (!err && self->no_arguments)
		self->source = redact_arguments(self->source);
	return err;
}

static int open_piece(struct piece *piece, struct source **source)
{
	struct input_file *self = container_of(piece, struct input_file, piece);

	if (!self->source) {
		self->file.fd = open_listed(self->listed);
		if (self->file.fd < 0)
			return self->file.fd;
		if (open_source(self))
			return -EIO;
	}
	*source = self->source;
	return 0;
}

static void close_piece(struct piece *piece, bool for_good)
{
	struct input_file *self = container_of(piece, struct input_file, piece);

	if (self->stays_open && !for_good)
		return;
	source__free(MOVE(self->source));
	close_auto(&self->file.fd);
	self->file.fd = -1;
}

static int open_files(struct input *input, const struct input_options *options, struct source **out)
{
	const struct listed_file *first = &input->list.items[0];
	size_t count = input->list.count;
	AUTO(free) struct piece **pieces = xcalloc(count, sizeof(struct piece *));

	input->files = xcalloc(count, sizeof(*input->files));
	for (size_t i = 0; i < count; i++) {
		const struct listed_file *listed = &input->list.items[i];
		const char *name = strcmp(listed->path, "-") ? listed->path : "standard input";

		input->files[i] = (struct input_file){
			.piece = { name, listed->window, listed->modified_ns, listed->is_in_folder,
				   open_piece, close_piece },
			.listed = listed,
			.finder = input->finder,
			.file = { -1, name },
			.stays_open = count <= MAX_OPEN_FILES || !listed->is_regular,
			.no_arguments = options->no_arguments,
		};
		pieces[i] = &input->files[i].piece;
	}
	if (count > 1 || first->is_in_folder || first->window.since_ns || first->window.until_ns)
		return merge__open(pieces, count, out);
	int err = open_piece(pieces[0], out);

	input->files[0].source = NULL; /* it is the caller's now */
	return err;
}

int input__open(const struct input_options *options, struct input **out)
{
	AUTO(input__free) struct input *input = xcalloc(1, sizeof(*input));
	struct source *source;

	input->finder = finder__new(&options->search);
	int err = input_list__make(&input->list, options) ?: open_files(input, options, &source);

	if (err)
		return err;
	input->source =
		annotate(source, input->finder, input_options__detail(options), options->frames);
	*out = MOVE(input);
	return 0;
}

void input__free(struct input *input)
{
	if (!input)
		return;
	source__free(input->source);
	for (size_t i = 0; input->files && i < input->list.count; i++)
		close_piece(&input->files[i].piece, true);
	free(input->files);
	input_list__release(&input->list);
	finder__free(input->finder);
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
