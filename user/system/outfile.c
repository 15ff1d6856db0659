#include "system/outfile.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio_ext.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/log.h"
#include "system/io.h"
#include "system/out_path.h"

#define MAX_PUBLISH_TRIES 8

enum stage {
	DRAFT,
	RESERVED, /* it has its name, and gives it up unless it is published */
	PUBLISHED
};

struct outfile {
	struct outfile_options options;
	char *path;
	int fd;
	FILE *stream;
	bool is_new_file; /* it is regular, and was empty */
	struct out_path *target; /* NULL for a stream */
	const struct outfile *revises;
	enum stage stage;
	char draft[48];
	bool draft_exists; /* a file without a name leaves nothing behind, even after a signal */
};

static const char *label(const struct outfile *file)
{
	return file->stream == stdout ? "standard output" : file->path;
}

static int refuse(const struct outfile *file, int err)
{
	if (file->options.is_metrics)
		return err;
	return log_fail(err, "cannot write %s: %s; %s", label(file), out_path__explain(err),
			err == -ENOSPC || err == -EDQUOT ? "free some space or write elsewhere"
							 : "choose another place with -o FILE");
}

bool give_to_invoker(int fd)
{
	uid_t uid;
	gid_t gid;

	return !sudo_user(&uid, &gid) || !fchown(fd, uid, gid);
}

static bool has_name(const struct out_path *target, const char *name, int fd)
{
	AUTO(close) int handle = open_handle(target->folder, name, NO_FINAL_LINK);

	return handle >= 0 && is_same_file(handle, fd);
}

/*
 * Recorders hold a lock on their file. A descriptor that holds this one's, -ERR_IN_USE, or another
 * error if there is nothing to lock.
 */
static int lock_earlier(const struct outfile *file, const char *name, int how)
{
	AUTO(close) int handle = open_handle(file->target->folder, name, NO_FINAL_LINK);
	AUTO(close) int fd = reopen_regular(handle);

	if (fd >= 0 && flock(fd, how | LOCK_NB) && errno == EWOULDBLOCK)
		return -ERR_IN_USE;
	return move_fd(&fd);
}

static int open_draft(struct outfile *file, const struct stat *earlier)
{
	bool replaces = earlier && S_ISREG(earlier->st_mode);
	mode_t mode = file->options.is_private	 ? 0600
		      : file->options.is_metrics ? 0644
		      : replaces		 ? earlier->st_mode & 0666
						 : 0666;
	int folder = file->target->folder;

	snprintf(file->draft, sizeof(file->draft), ".truestack-%d-%" PRIx64, getpid(),
		 realtime_ns());
	/* A file without a name can be given one only through /proc. */
	if (!access("/proc/self/fd", X_OK))
		file->fd = openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	if (file->fd < 0) {
		file->fd = openat(folder, file->draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (file->fd < 0)
			return -errno;
		file->draft_exists = true;
	}
	if (replaces || file->options.is_metrics)
		fchmod(file->fd, mode);
	bool is_given = replaces ? !fchown(file->fd, earlier->st_uid, earlier->st_gid)
				 : give_to_invoker(file->fd);

	if (!is_given && !geteuid() && !file->options.is_metrics)
		log_warning("cannot set the owner of %s: %m; reading it may need sudo", file->path);
	if (file->options.grows)
		flock(file->fd, LOCK_EX | LOCK_NB);
	return 0;
}

/* Some network file systems cannot rename on condition. */
static int rename_draft(struct outfile *file, unsigned int flags)
{
	const struct out_path *target = file->target;

	if (renameat2(target->folder, file->draft, target->folder, target->name, flags) &&
	    (errno != EINVAL ||
	     renameat(target->folder, file->draft, target->folder, target->name)))
		return -errno;
	file->draft_exists = false;
	return 0;
}

/* -EEXIST if another writer came in between. */
static int take_name(struct outfile *file)
{
	const struct out_path *target = file->target;
	AUTO(free) char *old = xasprintf("%s.old", target->name);
	struct stat earlier;

	if (file->revises)
		return has_name(target, target->name, file->revises->fd) ? rename_draft(file, 0)
									 : -ENOENT;
	if (fstatat(target->folder, target->name, &earlier, AT_SYMLINK_NOFOLLOW))
		return rename_draft(file, RENAME_NOREPLACE);
	AUTO(close)
	int lock = lock_earlier(file, target->name, file->options.keeps_old ? LOCK_EX : LOCK_SH);

	if (lock == -ERR_IN_USE)
		return lock;
	if (lock >= 0 && !has_name(target, target->name, lock))
		return -EEXIST;
	if (!file->options.keeps_old)
		return rename_draft(file, 0);
	AUTO(close) int old_lock = lock_earlier(file, old, LOCK_SH);

	if (old_lock == -ERR_IN_USE)
		return old_lock;
	if (renameat(target->folder, target->name, target->folder, old))
		return log_fail(-errno, "cannot keep the earlier %s as %s.old: %m", file->path,
				file->path);
	return rename_draft(file, RENAME_NOREPLACE);
}

static void add_suffix(char **text, int number)
{
	AUTO(free) char *plain = *text;

	*text = xasprintf("%s.%d", plain, number);
}

static int give_name(struct outfile *file)
{
	AUTO(free) char *self = xasprintf("/proc/self/fd/%d", file->fd);
	int err = -EEXIST;

	if (!file->draft_exists &&
	    linkat(AT_FDCWD, self, file->target->folder, file->draft, AT_SYMLINK_FOLLOW))
		return -errno;
	file->draft_exists = true;
	for (int tries = 0; err == -EEXIST && tries < MAX_PUBLISH_TRIES; tries++)
		err = take_name(file);
	if (!err || !file->options.grows || file->revises)
		return err;
	/* A recording cannot be made again, so it takes any name that is free. */
	log_warning("cannot replace %s: %s; writing %s.%d instead", file->path,
		    out_path__explain(err), file->path, getpid());
	add_suffix(&file->path, getpid());
	add_suffix(&file->target->name, getpid());
	return rename_draft(file, RENAME_NOREPLACE);
}

static int open_file(struct outfile *file)
{
	const struct out_path *target = file->target;
	struct stat status;
	bool exists = !fstatat(target->folder, target->name, &status, AT_SYMLINK_NOFOLLOW);
	int err = exists || errno == ENOENT ? 0 : -errno;
	AUTO(close) int lock = lock_earlier(file, target->name, LOCK_SH);

	if (!err && exists && !S_ISREG(status.st_mode) && file->options.is_metrics)
		return -EEXIST;
	err = err ?: out_path__check_file(target, exists ? &status : NULL);
	err = err ?: lock == -ERR_IN_USE ? lock : open_draft(file, exists ? &status : NULL);
	if (err || exists || !file->options.grows)
		return err;
	err = give_name(file);
	file->stage = err ? DRAFT : RESERVED;
	return err;
}

static int open_any(struct outfile *file)
{
	bool is_stdout = !strcmp(file->path, "-") || !strcmp(file->path, "/dev/stdout");
	int err = is_stdout ? 0 : out_path__find(file->path, &file->target);

	if (err)
		return err;
	if (is_stdout) {
		file->fd = STDOUT_FILENO;
		file->stream = stdout;
		return file->options.is_metrics ? -EEXIST : 0;
	}
	int fd = file->options.is_metrics ? -ENOENT : out_path__open_stream(file->target);

	if (fd == -ENOENT)
		return open_file(file);
	out_path__free(MOVE(file->target));
	file->fd = fd;
	return fd < 0 ? fd : 0;
}

static struct outfile *outfile__new(const char *path, struct outfile_options options)
{
	struct outfile *file = xmalloc(sizeof(*file));

	*file = (struct outfile){ options, xstrdup(path), -1 };
	return file;
}

int outfile__open(const char *path, struct outfile_options options, struct outfile **out)
{
	AUTO(outfile__free) struct outfile *file = outfile__new(path, options);
	int err = open_any(file);
	struct stat status;

	if (err)
		return refuse(file, err);
	if (options.keeps_old && isatty(file->fd))
		return log_fail(-EINVAL, "a recording is not text; redirect %s, or use -o FILE",
				label(file));
	file->is_new_file = !fstat(file->fd, &status) && S_ISREG(status.st_mode) && !status.st_size;
	if (options.is_private)
		outfile__make_private(file);
	*out = MOVE(file);
	return 0;
}

int outfile__revise(const struct outfile *file, struct outfile **out)
{
	struct stat status;

	if (!file->target)
		return -ESPIPE;
	AUTO(outfile__free) struct outfile *next = outfile__new(file->path, file->options);

	next->revises = file;
	next->target = xmalloc(sizeof(*next->target));
	*next->target = (struct out_path){ fcntl(file->target->folder, F_DUPFD_CLOEXEC, 0),
					   xstrdup(file->target->name) };
	int err = fstat(file->fd, &status) ? -errno : open_draft(next, &status);

	if (err)
		return refuse(next, err);
	*out = MOVE(next);
	return 0;
}

void outfile__free(struct outfile *file)
{
	if (!file)
		return;
	if (file->draft_exists)
		unlinkat(file->target->folder, file->draft, 0);
	if (file->stage == RESERVED && has_name(file->target, file->target->name, file->fd))
		unlinkat(file->target->folder, file->target->name, 0);
	if (!file->stream)
		close_auto(&file->fd);
	else if (file->stream != stdout)
		fclose(file->stream);
	out_path__free(file->target);
	free(file->path);
	free(file);
}

int outfile__fd(const struct outfile *file)
{
	return file->fd;
}

FILE *outfile__stream(struct outfile *file)
{
	if (!file->stream && !(file->stream = fdopen(file->fd, "w")))
		out_of_memory();
	return file->stream;
}

const char *outfile__path(const struct outfile *file)
{
	return file->path;
}

bool outfile__is_stream(const struct outfile *file)
{
	return !file->target;
}

bool outfile__displaces(const struct outfile *file)
{
	return file->target && file->stage == DRAFT;
}

void outfile__make_private(struct outfile *file)
{
	if (file->is_new_file && fchmod(file->fd, 0600))
		log_warning("cannot make %s private: %m", file->path);
}

static int check_writes(const struct outfile *file)
{
	if (file->stream && (fflush(file->stream) || ferror(file->stream))) {
		int err = errno ?: EIO;

		__fpurge(file->stream);
		clearerr(file->stream);
		return -err;
	}
	/* A network file system tells of failed writes when any descriptor is closed. */
	int copy = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);

	return copy >= 0 && close(copy) ? -errno : 0;
}

int outfile__publish(struct outfile *file)
{
	int err = check_writes(file);

	if (!err && outfile__displaces(file))
		err = give_name(file);
	if (err)
		return refuse(file, err);
	file->stage = PUBLISHED;
	return 0;
}
