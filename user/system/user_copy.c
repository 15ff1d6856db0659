#include "system/user_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system/io.h"

#define MAX_SIZE (1024 * MIB)
#define MAX_SECONDS 60

/* Leaves the handle at 0, the copy at 1, and nothing else of ours. */
static bool become_user(int handle, int copy, const struct user_file *file)
{
	handle = fcntl(handle, F_DUPFD, 2);
	copy = fcntl(copy, F_DUPFD, 2);
	return dup2(handle, 0) == 0 && dup2(copy, 1) == 1 && !close_range(2, ~0U, 0) &&
	       !syscall(SYS_setgroups, 0, NULL) &&
	       !syscall(SYS_setresgid, file->gid, file->gid, file->gid) &&
	       !syscall(SYS_setresuid, file->uid, file->uid, file->uid) &&
	       !prctl(PR_SET_DUMPABLE, 0) && !prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* A child of a program with threads, so it must not allocate or take a lock. */
static bool copy_in_child(int handle, int copy, const struct user_file *file)
{
	uint8_t piece[32 * KIB];
	struct stat status;
	sigset_t none;

	sigemptyset(&none);
	signal(SIGALRM, SIG_DFL);
	sigprocmask(SIG_SETMASK, &none, NULL);
	alarm(MAX_SECONDS);
	int fd = become_user(handle, copy, file) ? open("/proc/self/fd/0", O_RDONLY | O_NONBLOCK)
						 : -1;

	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    status.st_ino != file->inode || (uint64_t)status.st_size != file->size)
		return false;
	for (uint64_t left = file->size; left;) {
		ssize_t got = read(fd, piece, min_u64(left, sizeof(piece)));

		if (got <= 0 || write_all(1, piece, got))
			return false;
		left -= got;
	}
	return true;
}

int copy_as_user(int handle, const struct user_file *file)
{
	AUTO(close) int copy = file->size <= MAX_SIZE ? scratch_file() : -EFBIG;
	pid_t child = copy < 0 ? -1 : fork();

	if (!child)
		_exit(!copy_in_child(handle, copy, file));
	if (child < 0)
		return copy < 0 ? copy : -errno;
	while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;
	/* Another thread may have reaped it, so the size tells whether it finished. */
	return file_size(copy) == file->size ? move_fd(&copy) : -EIO;
}
