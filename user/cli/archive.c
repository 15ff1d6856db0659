#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/usage.h"
#include "store/archive.h"
#include "store/archive_writer.h"
#include "store/gather.h"
#include "system/io.h"
#include "system/outfile.h"

#define MAX_MISSING_SHOWN 10

static const char help[] =
	"Usage: truestack archive [-i FILE] -o ARCHIVE.tar.gz\n\n"
	"Packs a recording with the binaries, debug files, modules and kernel symbols that it needs.\n"
	"`report` and `export` read the archive on any machine.\n\n"
	"Options:\n"
	"  -o, --output FILE      Where to write, or -; an earlier FILE becomes FILE.old\n"
	"  -h, --help             Print this text\n\n" INPUT_HELP;

static const struct option long_options[] = {
	INPUT_LONG_OPTIONS,
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

struct packer {
	struct gatherer gatherer;
	struct archive_writer *writer;
	size_t files, missing;
};

/* A pipe can be read only once, so a copy takes the place of standard input. */
static int open_twice_readable(const char **path)
{
	bool is_stdin = !strcmp(*path, "-");
	AUTO(close)
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(*path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	struct stat info;

	if (fd < 0 || fstat(fd, &info))
		return -errno;
	if (S_ISDIR(info.st_mode))
		return -EISDIR;
	if (!S_ISFIFO(info.st_mode) && !S_ISSOCK(info.st_mode))
		return move_fd(&fd);
	AUTO(close) int copy = spool(fd);

	if (copy < 0 || dup2(copy, STDIN_FILENO) < 0)
		return copy < 0 ? copy : -errno;
	*path = "-";
	return move_fd(&copy);
}

/* The recording itself, if the input is an archive too. */
static int open_recording(int fd, const char *name)
{
	AUTO(finder__free) struct finder *unused = finder__new(&(struct search_options){ 0 });
	AUTO(close) int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	struct opened_file file = { .fd = own, .name = name };
	ssize_t got = lseek(own, 0, SEEK_SET) ? -1 : read(own, file.head, sizeof(file.head));

	if (got < 0)
		return log_fail(-errno, "cannot read %s again: %m", name);
	file.head_size = got;
	return archive__recognises(&file) ? archive__open(&file, unused) : move_fd(&own);
}

static int ignore_event(struct sink *sink, const struct event *event)
{
	return 0;
}

static int pack_file(struct gatherer *gatherer, const struct stored_file *file)
{
	struct packer *packer = container_of(gatherer, struct packer, gatherer);

	log_status("Packing %s (%s)...", file->name, format_size(file->size).text);
	int result = archive_writer__add(packer->writer, file);

	packer->files += result > 0;
	return result;
}

static int pack_object(struct packer *packer, const struct catalog *catalog, uint32_t id)
{
	struct dso dso = catalog__dso(catalog, id);
	struct wanted_file wanted = { WANT_BINARY, catalog__string(catalog, dso.path), dso.build_id,
				      dso.size };
	int found = dso.build_id.size ? gather(&packer->gatherer, &wanted) : 0;

	/* BPF programs and the like have neither a build-id nor a file. */
	if (found || (!dso.build_id.size && dso.kind != DSO_FILE))
		return found < 0 ? found : 0;
	if (packer->missing++ < MAX_MISSING_SHOWN)
		log_warning("%s is left out: %s", wanted.path,
			    dso.build_id.size ? "no file of the recorded build is here; see --symfs"
					      : "the recording has no build-id for it");
	return 0;
}

static int pack(const struct input *input, const struct catalog *catalog, int recording,
		const char *path)
{
	AUTO(outfile__free) struct outfile *file = NULL;
	AUTO(archive_writer__free) struct archive_writer *writer = NULL;
	int err = outfile__open(
		path, (struct outfile_options){ .is_private = true, .keeps_old = true }, &file);

	if (err)
		return err;
	err = archive_writer__new(outfile__fd(file), recording, &writer);
	struct packer packer = { { input__finder(input), pack_file }, writer };

	for (uint32_t id = 1; !err && id < catalog__counts(catalog).dsos; id++)
		err = pack_object(&packer, catalog, id);
	err = err ?: archive_writer__finish(writer);
	if (err)
		return log_fail(err, "cannot write %s: %s", path, strerror(-err));
	err = outfile__publish(file);
	if (err)
		return err;
	if (packer.missing > MAX_MISSING_SHOWN)
		log_warning("%zu more are left out", packer.missing - MAX_MISSING_SHOWN);
	log_info("Packed the recording and %zu file%s into %s (%s).", packer.files,
		 packer.files == 1 ? "" : "s", strcmp(path, "-") ? path : "standard output",
		 format_size(archive_writer__size(writer)).text);
	return 0;
}

static int archive(struct input_options *options, const char *output)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(input__free) struct input *input = NULL;

	if (!options->paths.count)
		vec_push(&options->paths, DEFAULT_RECORDING);
	const char *name = options->paths.items[0];
	AUTO(close) int fd = open_twice_readable(&options->paths.items[0]);

	if (fd == -EISDIR)
		return log_fail(fd, "%s is a folder; name one recording in it with -i", name);
	/* The input has better words for a file that cannot be opened. */
	if (fd < 0 && fd != -ENOENT && fd != -EACCES)
		return log_fail(fd, "cannot read %s: %s", name, strerror(-fd));
	int err = input__open(options, &input)
			  ?: input__run(input, catalog, &(struct sink){ ignore_event });
	AUTO(close) int recording = err ?: open_recording(fd, name);

	return err ?: recording < 0 ? recording : pack(input, catalog, recording, output);
}

int cmd_archive(int argc, char **argv)
{
	struct input_options options = { .frames = FRAMES_ALL };
	const char *output = NULL;
	bool wants_help = false;
	int status = 0, option;

	while (!status && (option = getopt_long(argc, argv, ":o:h" INPUT_SHORT_OPTIONS,
						long_options, NULL)) != -1) {
		if (option == 'o')
			output = optarg;
		else if (option == 'h')
			wants_help = true;
		else
			status = is_input_option(option)
					 ? input_options__parse(&options, option, argv)
					 : usage_bad_option(option, argv);
	}
	if (!status && wants_help)
		fputs(help, stdout);
	else if (!status && (optind < argc || options.paths.count > 1))
		status = usage_error("archive", "an archive holds one recording; name it with -i");
	else if (!status && (options.window.since_ns || options.window.until_ns))
		status = usage_error(
			"archive", "an archive holds a whole recording; drop --since and --until");
	else if (!status && !output)
		status = usage_error("archive", "name the archive with -o ARCHIVE.tar.gz");
	else if (!status)
		status = archive(&options, output) ? EXIT_FAILURE : EXIT_SUCCESS;
	input_options__release(&options);
	return status;
}
