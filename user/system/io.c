#include "system/io.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define PIECE_SIZE (128 * KIB)
#define READING (O_RDONLY | O_NONBLOCK | O_NOCTTY) /* the owner may hold a lease */

static int open_below(int root, const char *path, int flags, enum links links)
{
	struct open_how how = {
		.flags = flags | O_CLOEXEC | (links == NO_FINAL_LINK ? O_NOFOLLOW : 0),
		.resolve = (root == AT_FDCWD ? 0 : RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS) |
			   (links == NO_LINKS ? RESOLVE_NO_SYMLINKS : 0),
	};
	int fd, tries = 0;

	/* A rename anywhere on the machine makes the kernel doubt a `..` and ask for a retry. */
	do
		fd = how.resolve ? syscall(SYS_openat2, root, path, &how, sizeof(how))
				 : open(path, how.flags);
	while (fd < 0 && errno == EAGAIN && ++tries < 16);
	return fd < 0 ? -errno : fd;
}

int open_handle(int root, const char *path, enum links links)
{
	return open_below(root, path, O_PATH, links);
}

static bool is_made_by_kernel(int handle)
{
	struct statfs info;

	return !fstatfs(handle, &info) &&
	       (info.f_type == PROC_SUPER_MAGIC || info.f_type == SYSFS_MAGIC ||
		info.f_type == DEBUGFS_MAGIC || info.f_type == TRACEFS_MAGIC);
}

int reopen_regular(int handle)
{
	struct stat info;
	char link[48];

	if (handle < 0)
		return handle;
	if (fstat(handle, &info))
		return -errno;
	if (!S_ISREG(info.st_mode) || is_made_by_kernel(handle))
		return S_ISDIR(info.st_mode) ? -EISDIR : -ENOEXEC;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	int fd = open(link, READING | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

bool is_same_file(int fd, int other_fd)
{
	struct stat ours, other;

	return !fstat(fd, &ours) && !fstat(other_fd, &other) && ours.st_dev == other.st_dev &&
	       ours.st_ino == other.st_ino;
}

int open_regular(int root, const char *path)
{
	AUTO(close) int handle = open_handle(root, path, FOLLOW_LINKS);
	AUTO(close) int fd = reopen_regular(handle);

	if (handle < 0 || fd != -ENOENT)
		return move_fd(&fd);
	/* /proc is not mounted. */
	fd = open_below(root, path, READING, FOLLOW_LINKS);
	return fd < 0 || is_same_file(fd, handle) ? move_fd(&fd) : -ESTALE;
}

DIR *list_folder(int root, const char *path)
{
	AUTO(close) int handle = open_handle(root, path, FOLLOW_LINKS);
	AUTO(close)
	int fd = handle < 0 ? -1 : openat(handle, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (dir)
		move_fd(&fd);
	return dir;
}

void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

uint64_t descriptor_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) ? UINT64_MAX : limit.rlim_cur;
}

int scratch_file(void)
{
	const char *folders[] = { getenv("TMPDIR"), "/var/tmp", "/tmp" };
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(folders); i++) {
		if (folders[i])
			fd = open(folders[i], O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
	}
	if (fd < 0)
		fd = memfd_create("truestack", MFD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int spool(int fd)
{
	AUTO(free) void *piece = xmalloc(PIECE_SIZE);
	AUTO(close) int copy = scratch_file();
	int err = copy < 0 ? copy : 0;

	for (ssize_t got; !err && (got = TEMP_FAILURE_RETRY(read(fd, piece, PIECE_SIZE)));)
		err = got < 0 ? -errno : write_all(copy, piece, got);
	return err ?: lseek(copy, 0, SEEK_SET) ? -errno : move_fd(&copy);
}

bool is_device(int fd)
{
	struct stat info;

	return !fstat(fd, &info) && (S_ISCHR(info.st_mode) || S_ISBLK(info.st_mode));
}

uint64_t file_size(int fd)
{
	struct stat info;

	return fstat(fd, &info) ? 0 : info.st_size;
}

int write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t wrote = write(fd, (const char *)bytes + done, size - done);

		if (wrote >= 0)
			done += wrote;
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}

int read_range(int fd, uint64_t file_off, uint64_t size, consume_fn *consume, void *context)
{
	AUTO(free) void *piece = xmalloc(min_u64(size, PIECE_SIZE));

	for (uint64_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, piece, min_u64(size - done, PIECE_SIZE), file_off + done));

		if (got <= 0)
			return got ? -errno : -EIO;
		int err = consume(context, piece, got);

		if (err)
			return err;
		done += got;
	}
	return 0;
}

int consume_into_fd(void *fd, const void *bytes, size_t size)
{
	return write_all(*(int *)fd, bytes, size);
}
