#include "cli/input_list.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/log.h"
#include "cli/commands.h"
#include "fleet/spool.h"
#include "perfdata/reader.h"
#include "recording/format.h"

struct file_key {
	uint64_t device, inode;
	struct window window;
};

struct lister {
	struct input_list *list;
	struct intern seen;
	struct window window;
	size_t found; /* in the folder at hand, repeats too */
};

static bool has_suffix(const char *name, const char *suffix)
{
	return strlen(name) >= strlen(suffix) &&
	       !strcmp(name + strlen(name) - strlen(suffix), suffix);
}

/* What the agent will call a recording that it has open; NULL for another. The caller frees it. */
static char *finished_name(const char *path)
{
	if (!has_suffix(path, SUFFIX_OPEN))
		return NULL;
	return xasprintf("%.*s" SUFFIX_FINISHED, (int)(strlen(path) - strlen(SUFFIX_OPEN)), path);
}

static int open_in_folder(const char *path)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return -errno;
	return S_ISREG(status.st_mode) ? move_fd(&fd) : -ENOENT;
}

int listed_file__open(const struct listed_file *file)
{
	if (!file->is_in_folder) {
		int fd = strcmp(file->path, "-") ? open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY)
						 : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);

		return fd < 0 ? -errno : fd;
	}
	AUTO(free) char *finished = finished_name(file->path);
	int fd = open_in_folder(file->path);

	return fd == -ENOENT && finished ? open_in_folder(finished) : fd;
}

static void add_file(struct lister *lister, const char *path, const struct stat *status,
		     bool is_in_folder)
{
	struct file_key key = { status->st_dev, status->st_ino, lister->window };
	size_t known = lister->seen.count;

	lister->found++;
	if (status->st_ino && intern__add(&lister->seen, &key) < known)
		return;
	vec_push(lister->list,
		 (struct listed_file){ .path = xstrdup(path),
				       .window = lister->window,
				       .is_in_folder = is_in_folder,
				       .is_regular = S_ISREG(status->st_mode) && strcmp(path, "-"),
				       .modified_ns = status->st_mtim.tv_sec * NS_PER_SEC +
						      status->st_mtim.tv_nsec });
}

/* One that is named like a recording and cannot be opened counts, so that the user hears why. */
static bool is_recording(const char *path, bool has_the_name)
{
	AUTO(close)
	int fd = listed_file__open(&(struct listed_file){ (char *)path, .is_in_folder = true });
	struct opened_file file = { fd, path };
	ssize_t got = fd < 0 ? fd : read(fd, file.head, sizeof(file.head));

	if (got < 0)
		return has_the_name;
	file.head_size = got;
	return !memcmp(file.head, FORMAT_MAGIC, FORMAT_MAGIC_SIZE) || perfdata__recognises(&file);
}

static void consider_file(struct lister *lister, const char *path, const struct stat *status)
{
	AUTO(free) char *finished = finished_name(path);
	bool has_the_name = has_suffix(path, SUFFIX_FINISHED);

	/* A folder that is copied again and again holds both stages of a recording. */
	if (has_suffix(path, ".old") || has_suffix(path, SUFFIX_TEMPORARY) ||
	    (finished && !access(finished, F_OK) && !access(path, F_OK)))
		return;
	if (S_ISREG(status->st_mode) && is_recording(path, has_the_name || finished))
		add_file(lister, path, status, true);
	else if (has_the_name)
		log_warning("%s is %s, and is left out", path,
			    S_ISLNK(status->st_mode) ? "a link" : "not a recording");
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes one level down */
static int add_folder(struct lister *lister, const char *folder, bool with_subfolders)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_visible, alphasort), err = 0;

	if (count < 0)
		return log_fail(-errno, "cannot list %s: %m", folder);
	for (int i = 0; i < count; i++) {
		AUTO(free) struct dirent *entry = entries[i];
		AUTO(free)
		char *path = xasprintf("%s%s%s", folder, has_suffix(folder, "/") ? "" : "/",
				       entry->d_name);
		AUTO(free) char *finished = finished_name(path);
		struct stat status;

		if (err || (lstat(path, &status) && (!finished || lstat(finished, &status))))
			continue;
		if (!S_ISDIR(status.st_mode))
			consider_file(lister, path, &status);
		else if (with_subfolders && strcmp(entry->d_name, "lost+found"))
			err = add_folder(lister, path, false);
	}
	free(entries);
	return err;
}

/* Takes `@FROM..TO` off the end of a path, unless a file has the whole name. */
static int split_window(char *path, struct lister *lister, uint64_t now_ns)
{
	const char *name = strrchr(path, '/') ?: path;

	if (!access(path, F_OK) || !strchr(name, '@') || !strstr(strchr(name, '@'), ".."))
		return 0;
	for (char *at = strchr(name, '@'); at; at = strchr(at + 1, '@')) {
		struct window window = lister->window;

		if (!window__parse(at + 1, now_ns, &window)) {
			lister->window = window;
			*at = 0;
			return 0;
		}
	}
	return log_fail(-EINVAL, "cannot read the times in %s; each is like " WALLCLOCK_EXAMPLES,
			path);
}

static int add_path(struct lister *lister, const char *given, uint64_t now_ns)
{
	AUTO(free) char *path = xstrdup(given);
	const struct window *window = &lister->window;
	int err = split_window(path, lister, now_ns);
	struct stat status;

	if (err)
		return err;
	if (window->until_ns && window->since_ns >= window->until_ns)
		return log_fail(-EINVAL, "the time from %s to %s is empty; put the earlier first",
				wallclock__format(window->since_ns).text,
				wallclock__format(window->until_ns).text);
	if (strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status))
		status = (struct stat){ 0 };
	if (!S_ISDIR(status.st_mode)) {
		add_file(lister, path, &status, false);
		return 0;
	}
	lister->found = 0;
	err = add_folder(lister, path, true);
	if (!err && !lister->found)
		return log_fail(-ENOENT, "%s is a folder without recordings; name another with -i",
				path);
	return err;
}

int input_list__make(struct input_list *list, const struct input_options *options)
{
	struct lister lister = { list, INTERN_OF(struct file_key), options->window };
	uint64_t now_ns = options->now_ns ?: realtime_ns();
	int err = options->paths.count ? 0 : add_path(&lister, DEFAULT_RECORDING, now_ns);

	for (size_t i = 0; i < options->paths.count && !err; i++) {
		lister.window = options->window;
		err = add_path(&lister, options->paths.items[i], now_ns);
	}
	intern__clear(&lister.seen);
	return err;
}

void input_list__release(struct input_list *list)
{
	vec_for_each(file, list)
		free(file->path);
	vec_free(list);
}
