#include "output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "output/stream.h"
#include "system/account.h"
#include "system/outfile.h"

struct destination {
	FILE *stream;
	char *path;
	bool is_new_file; /* it is regular, and was empty */
	char *draft; /* its name before it takes the place of `path`; NULL if it is written in place
		      */
	bool draft_exists; /* a file without a name leaves nothing behind, even after a signal */
};

static int cannot_create(const char *path, int err)
{
	return log_fail(-err, "cannot create %s: %s; choose another -o", path, strerror(err));
}

static int open_draft(struct destination *destination, const struct stat *earlier)
{
	AUTO(free) char *copy = xstrdup(destination->path);
	const char *folder = dirname(copy);
	bool replaces = earlier && S_ISREG(earlier->st_mode);
	mode_t mode = replaces ? earlier->st_mode & 0666 : 0666;
	uid_t uid;
	gid_t gid;

	destination->draft =
		xasprintf("%s/.truestack-%d-%" PRIx64, folder, getpid(), realtime_ns());
	/* A file without a name can be given one only through /proc. */
	int fd = access("/proc/self/fd", X_OK) ? -1
					       : open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);

	if (fd < 0) {
		fd = open(destination->draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (fd < 0)
			return cannot_create(destination->path, errno);
		destination->draft_exists = true;
	}
	if (sudo_user(&uid, &gid) && fchown(fd, uid, gid))
		log_warning("cannot give %s to user %u: %m", destination->path, uid);
	return fd;
}

static int open_path(struct destination *destination)
{
	const char *path = destination->path;
	struct stat status;

	if (lstat(path, &status))
		return errno == ENOENT && *path ? open_draft(destination, NULL)
						: cannot_create(path, errno);
	if (S_ISDIR(status.st_mode))
		return cannot_create(path, EISDIR);
	if (!strcmp(path, "/dev/stderr"))
		return outfile__create("/dev/fd/2");
	bool is_descriptor = !strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ||
			     !strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/"));

	if (is_descriptor || (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)))
		return outfile__create(path);
	return open_draft(destination, &status);
}

int destination__open(const char *path, struct destination **out)
{
	AUTO(destination__free) struct destination *destination = xcalloc(1, sizeof(*destination));

	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout")) {
		destination->path = xstrdup("standard output");
		destination->stream = stdout;
	} else {
		destination->path = xstrdup(path);
		int fd = open_path(destination);

		if (fd < 0)
			return fd;
		destination->stream = fdopen(fd, "w");
		if (!destination->stream)
			out_of_memory();
	}
	struct stat status;

	destination->is_new_file = !fstat(fileno(destination->stream), &status) &&
				   S_ISREG(status.st_mode) && !status.st_size;
	*out = MOVE(destination);
	return 0;
}

FILE *destination__stream(const struct destination *destination)
{
	return destination->stream;
}

void destination__make_private(struct destination *destination)
{
	if (destination->is_new_file && fchmod(fileno(destination->stream), 0600))
		log_warning("cannot make %s private: %m", destination->path);
}

int destination__commit(struct destination *destination)
{
	int err = stream_flush(destination->stream, destination->path);

	if (err || !destination->draft)
		return err;
	AUTO(free) char *self = xasprintf("/proc/self/fd/%d", fileno(destination->stream));

	if (!destination->draft_exists &&
	    linkat(AT_FDCWD, self, AT_FDCWD, destination->draft, AT_SYMLINK_FOLLOW))
		return cannot_create(destination->path, errno);
	destination->draft_exists = true;
	if (fclose(MOVE(destination->stream)) || rename(destination->draft, destination->path))
		return cannot_create(destination->path, errno);
	destination->draft_exists = false;
	return 0;
}

void destination__free(struct destination *destination)
{
	if (!destination)
		return;
	if (destination->stream && destination->stream != stdout)
		fclose(destination->stream);
	if (destination->draft_exists)
		unlink(destination->draft);
	free(destination->draft);
	free(destination->path);
	free(destination);
}
