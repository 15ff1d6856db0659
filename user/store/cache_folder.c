#include "store/cache_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/io.h"

#define LAYOUT "v1"
#define TEMPORARY_PREFIX "incoming."
#define OWN_FILE (O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

static int make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	return mkdir(path, 0700) && errno != EEXIST ? -errno : 0;
}

int cache_folder__open(const char *root, bool for_writing)
{
	AUTO(free) char *path = xasprintf("%s/" LAYOUT, root);
	int err = for_writing && access(path, F_OK) ? make_folders(path) : 0;
	AUTO(close) int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat info;

	if (folder < 0 || fstat(folder, &info))
		return err ?: -errno;
	return for_writing && info.st_uid != geteuid() ? -EPERM : move_fd(&folder);
}

int cache_folder__lock(int folder)
{
	AUTO(close) int fd = openat(folder, "lock", OWN_FILE | O_CREAT, 0600);

	return fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) ? -errno : move_fd(&fd);
}

struct entry_name entry_name(const struct stored_file *entry)
{
	struct entry_name name;

	snprintf(name.text, sizeof(name.text), "%s-%s-%s-%s", build_id__format(&entry->id).text,
		 role__name(entry->role), entry->sha256.text, entry->name);
	return name;
}

static bool parse_name(const char *name, struct stored_file *entry)
{
	struct build_id_text id;
	char role[16];
	int label = 0;

	if (sscanf(name, "%64[0-9a-f]-%15[a-z]-%64[0-9a-f]-%n", id.text, role, entry->sha256.text,
		   &label) != 3 ||
	    !label)
		return false;
	entry->role = role__parse(role, strlen(role));
	stored_file__name(entry, name + label);
	return entry->role != ROLE_COUNT && build_id__parse(id.text, strlen(id.text), &entry->id) &&
	       !strcmp(entry->name, name + label);
}

static int most_recent_first(const void *left, const void *right)
{
	const struct stored_file *a = left, *b = right;

	return compare_u64(b->used_ns, a->used_ns) ?: strcmp(a->sha256.text, b->sha256.text);
}

int cache_folder__scan(int folder, struct file_set *set)
{
	AUTO(closedir) DIR *dir = list_folder(folder, ".");
	struct stat info;

	set->files.count = 0;
	if (!dir)
		return -errno;
	for (const struct dirent *item; (item = readdir(dir));) {
		struct stored_file entry = { .fd = -1 };

		if (!parse_name(item->d_name, &entry) ||
		    fstatat(folder, item->d_name, &info, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(info.st_mode))
			continue;
		entry.size = info.st_size;
		entry.used_ns = info.st_mtim.tv_sec * NS_PER_SEC + info.st_mtim.tv_nsec;
		vec_push(&set->files, entry);
	}
	vec_sort(&set->files, most_recent_first);
	return 0;
}

int cache_folder__create_temporary(int folder, struct entry_name *name)
{
	snprintf(name->text, sizeof(name->text), TEMPORARY_PREFIX "%d.%" PRIu64, gettid(),
		 realtime_ns());
	AUTO(close) int fd = openat(folder, name->text, OWN_FILE | O_CREAT | O_EXCL, 0600);

	return fd < 0 || flock(fd, LOCK_EX | LOCK_NB) ? -errno : move_fd(&fd);
}

void cache_folder__sweep(int folder)
{
	AUTO(closedir) DIR *dir = list_folder(folder, ".");

	for (const struct dirent *item; dir && (item = readdir(dir));) {
		if (strncmp(item->d_name, TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)))
			continue;
		AUTO(close) int fd = openat(folder, item->d_name, OWN_FILE);

		if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB))
			unlinkat(folder, item->d_name, 0);
	}
}
