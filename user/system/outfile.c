#include "system/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "system/account.h"

static int refuse(const char *path, int err)
{
	return log_fail(-err, "cannot write %s: %s; choose another place with -o FILE", path,
			err == ENXIO ? "nothing is reading from it" : strerror(err));
}

/* These links lead to this process's own descriptors. */
static bool names_a_descriptor(const char *path)
{
	return !strcmp(path, "/dev/stdout") || !strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ||
	       !strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/"));
}

static int open_existing(const char *path, int flags)
{
	AUTO(close) int fd = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags);
	struct stat info;
	uid_t uid = geteuid();
	gid_t gid;

	if (fd < 0 || fstat(fd, &info) || fcntl(fd, F_SETFL, 0))
		return refuse(path, errno);
	sudo_user(&uid, &gid);
	bool is_ours = !info.st_uid || info.st_uid == uid;

	/* A regular file here was swapped in after we looked. */
	if ((flags & O_NOFOLLOW) && (!is_ours || S_ISREG(info.st_mode) || S_ISBLK(info.st_mode)))
		return refuse(path, EPERM);
	return move_fd(&fd);
}

static int open_stdout(void)
{
	if (isatty(STDOUT_FILENO))
		return log_fail(
			-EINVAL,
			"a recording is not text; redirect standard output, or use -o FILE");
	int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? refuse("standard output", errno) : fd;
}

int outfile__create(const char *path)
{
	AUTO(free) char *old = xasprintf("%s.old", path);
	struct stat info;
	uid_t uid;
	gid_t gid;

	if (!strcmp(path, "-"))
		return open_stdout();
	if (names_a_descriptor(path))
		return open_existing(path, 0);
	bool exists = !lstat(path, &info);

	if (exists && !S_ISREG(info.st_mode) && !S_ISLNK(info.st_mode))
		return open_existing(path, O_NOFOLLOW);
	if (exists && rename(path, old))
		return log_fail(
			-errno,
			"cannot keep the earlier %s as %s: %m; choose another place with -o FILE",
			path, old);
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0) {
		int err = errno;

		if (exists)
			renameat2(AT_FDCWD, old, AT_FDCWD, path, RENAME_NOREPLACE);
		return refuse(path, err);
	}
	if (sudo_user(&uid, &gid) && fchown(fd, uid, gid))
		log_warning("cannot give %s to user %u: %m; reading it will need sudo", path, uid);
	return fd;
}
