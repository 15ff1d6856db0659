#include "system/out_path.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "system/io.h"

#define MAX_LINKS 40
#define HANDLE (O_PATH | O_CLOEXEC)

struct walk {
	struct out_path *at;
	bool creates;
	int links;
};

const char *out_path__explain(int err)
{
	switch (-err) {
	case ERR_STEERED:
		return "another user's link leads to a place where that user may not write";
	case ERR_FOREIGN:
		return "it belongs to another user";
	case ERR_IN_USE:
		return "another truestack is writing to it";
	case ENXIO:
		return "nothing is reading from it";
	default:
		return strerror(-err);
	}
}

static int blame(const struct out_path *at, int err)
{
	return at->steerer.account && (err == EACCES || err == EPERM) ? -ERR_STEERED : -err;
}

static int open_as_steerer(const struct out_path *at, const char *name, int flags)
{
	AUTO(invoker__leave) struct saved_rights rights = invoker__enter(&at->steerer);

	if (rights.refused)
		return -ERR_STEERED;
	if (flags & O_CREAT && mkdirat(at->folder, name, 0755) && errno != EEXIST)
		return blame(at, errno);
	int fd = openat(at->folder, name, flags & ~O_CREAT);

	return fd < 0 ? blame(at, errno) : fd;
}

static int move_to(struct out_path *at, int folder)
{
	if (folder < 0)
		return folder;
	close_auto(&at->folder);
	at->folder = folder;
	return 0;
}

/* Links of /proc lead to an object, which their text need not name. */
static bool is_in_proc(const struct out_path *at)
{
	struct statfs system;

	return !fstatfs(at->folder, &system) && system.f_type == PROC_SUPER_MAGIC;
}

/* Notes who controls the link. -ENOTDIR if it is something else. */
static int read_link(struct walk *walk, const char *name, char target[PATH_MAX])
{
	struct out_path *at = walk->at;
	AUTO(close) int handle = open_as_steerer(at, name, HANDLE | O_NOFOLLOW);
	struct stat link, folder;

	if (handle < 0)
		return handle;
	if (fstat(handle, &link) || fstat(at->folder, &folder))
		return -errno;
	if (!S_ISLNK(link.st_mode))
		return -ENOTDIR;
	if (++walk->links > MAX_LINKS)
		return -ELOOP;
	uid_t user = link.st_uid ?: folder.st_uid;

	if (user && !geteuid() && !at->steerer.account) {
		AUTO(free) char *number = xasprintf("%u", user);

		account__find(number, &at->steerer.account); /* never fails for a number */
	}
	ssize_t length = readlinkat(handle, "", target, PATH_MAX - 1);

	if (length < 0)
		return -errno;
	target[length] = 0;
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_LINKS bounds it */
static int enter_folders(struct walk *walk, const char *path)
{
	AUTO(free) char *copy = xstrdup(path);
	AUTO(free) char *target = xmalloc(PATH_MAX);
	struct out_path *at = walk->at;
	int flags = HANDLE | O_DIRECTORY;
	int err = *path == '/' ? move_to(at, open_as_steerer(at, "/", flags)) : 0;

	for (char *rest = copy, *name; !err && (name = strsep(&rest, "/"));) {
		if (!*name)
			continue;
		err = move_to(at, open_as_steerer(at, name, flags | O_NOFOLLOW));
		if (err == -ENOENT && walk->creates)
			err = move_to(at, open_as_steerer(at, name, flags | O_NOFOLLOW | O_CREAT));
		if (err == -ENOTDIR && !(err = read_link(walk, name, target)))
			err = is_in_proc(at) ? move_to(at, open_as_steerer(at, name, flags))
					     : enter_folders(walk, target);
	}
	return err;
}

static int enter_parent(struct walk *walk, const char *path)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	AUTO(free) char *folders = xstrndup(path, name - path);

	free(walk->at->name);
	walk->at->name = xstrdup(*name || !*path ? name : ".");
	return *path ? enter_folders(walk, folders) : -ENOENT;
}

static struct out_path *start_at(int folder)
{
	struct out_path *at = xcalloc(1, sizeof(*at));

	at->folder = folder;
	return at;
}

/* An absolute path needs no right to the current folder. */
static struct out_path *start_for(const char *path)
{
	return start_at(open(*path == '/' ? "/" : ".", HANDLE));
}

int out_path__find(const char *path, struct out_path **out)
{
	AUTO(out_path__free) struct out_path *at = start_for(path);
	int err = at->folder < 0 ? -errno : enter_parent(&(struct walk){ at }, path);

	if (!err)
		*out = MOVE(at);
	return err;
}

void out_path__free(struct out_path *path)
{
	if (!path)
		return;
	close_auto(&path->folder);
	account__free(path->steerer.account);
	free(path->name);
	free(path);
}

static bool is_ours(uid_t owner)
{
	uid_t uid = geteuid();
	gid_t gid;

	sudo_user(&uid, &gid);
	return !owner || owner == uid;
}

/* A copy shares the position and the append mode, and works for a socket too. */
static int copy_own_descriptor(const struct out_path *at)
{
	AUTO(close) int own = open("/proc/self/fd", HANDLE);

	if (!is_same_file(own, at->folder))
		return -ENOENT;
	int number = (int)strtol(at->name, NULL, 10);

	/* A user's link may name what we were started with, and nothing that we opened. */
	if (at->steerer.account && fcntl(number, F_GETFD))
		return -ERR_STEERED;
	int fd = fcntl(number, F_DUPFD_CLOEXEC, 0);

	return fd < 0 ? -errno : fd;
}

static int open_special(const struct out_path *at, int follow)
{
	struct stat seen, opened;

	if (fstatat(at->folder, at->name, &seen, follow ? 0 : AT_SYMLINK_NOFOLLOW))
		return -ENOENT;
	if (S_ISREG(seen.st_mode) || S_ISDIR(seen.st_mode))
		return -ENOENT;
	if (S_ISBLK(seen.st_mode))
		return -EPERM;
	if (!is_ours(seen.st_uid))
		return -ERR_FOREIGN;
	AUTO(close)
	int fd = open_as_steerer(at, at->name,
				 O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC |
					 (follow ? 0 : O_NOFOLLOW));

	if (fd < 0)
		return fd;
	if (fstat(fd, &opened) || fcntl(fd, F_SETFL, 0))
		return -errno;
	bool was_swapped = opened.st_dev != seen.st_dev || opened.st_ino != seen.st_ino;

	return was_swapped ? -ERR_FOREIGN : move_fd(&fd);
}

int out_path__open_stream(const struct out_path *path)
{
	AUTO(out_path__free)
	struct out_path *at = start_at(fcntl(path->folder, F_DUPFD_CLOEXEC, 0));
	struct walk walk = { at };
	char target[PATH_MAX] = "";
	int err;

	at->name = xstrdup(path->name);
	if (path->steerer.account) {
		AUTO(free) char *number = xasprintf("%u", path->steerer.account->uid);

		account__find(number, &at->steerer.account);
	}
	while (!(err = read_link(&walk, at->name, target))) {
		if (is_in_proc(at)) {
			int fd = copy_own_descriptor(at);

			return fd == -ENOENT ? open_special(at, true) : fd;
		}
		if (enter_parent(&walk, target))
			return -ENOENT;
	}
	return err == -ENOTDIR ? open_special(at, false) : -ENOENT;
}

static int check_folder(const struct out_path *at)
{
	AUTO(invoker__leave) struct saved_rights rights = invoker__enter(&at->steerer);

	if (rights.refused)
		return -ERR_STEERED;
	return faccessat(at->folder, ".", W_OK | X_OK, AT_EACCESS) ? blame(at, errno) : 0;
}

int out_path__check_file(const struct out_path *path, const struct stat *earlier)
{
	const struct account *steerer = path->steerer.account;
	struct stat folder;

	if (earlier && S_ISDIR(earlier->st_mode))
		return -EISDIR;
	if (earlier && !fstat(path->folder, &folder) && folder.st_mode & S_ISVTX) {
		if (steerer && earlier->st_uid != steerer->uid)
			return -ERR_STEERED;
		/* The new file would go to whoever made this one. */
		if (S_ISREG(earlier->st_mode) && !is_ours(earlier->st_uid) &&
		    earlier->st_uid != folder.st_uid)
			return -ERR_FOREIGN;
	}
	return check_folder(path);
}

int out_path__make_folder(const char *path)
{
	AUTO(out_path__free) struct out_path *at = start_for(path);
	int err = at->folder < 0 ? -errno : *path ? 0 : -ENOENT;

	err = err ?: enter_folders(&(struct walk){ at, .creates = true }, path) ?: check_folder(at);
	return err ?: open_as_steerer(at, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}
