#include "fleet/spool.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "system/out_path.h"
#include "system/outfile.h"

#define STEM_PATTERN "00000000T000000.000Z-"

struct spool {
	int fd;
	char *path;
};

struct file_name {
	char text[sizeof(struct stem) + 16];
};

static struct file_name name_of(const struct stem *stem, const char *suffix)
{
	struct file_name name;

	snprintf(name.text, sizeof(name.text), "%s%s", stem->text, suffix);
	return name;
}

struct stem stem__of(uint64_t realtime_ns, const char *hostname)
{
	time_t seconds = (time_t)(realtime_ns / NS_PER_SEC);
	struct stem stem;
	struct tm utc;
	size_t at =
		strftime(stem.text, sizeof(stem.text), "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));

	snprintf(stem.text + at, sizeof(stem.text) - at, ".%03uZ-%.64s",
		 (unsigned int)(realtime_ns / NS_PER_MS % 1000), hostname);
	for (char *c = stem.text; *c; c++)
		if (!isalnum((uint8_t)*c) && *c != '.' && *c != '-')
			*c = '_';
	return stem;
}

static bool parse_name(const char *name, const char *suffix, struct stem *stem)
{
	size_t length = strlen(name) - strlen(suffix);

	if (strlen(name) < strlen(STEM_PATTERN) + strlen(suffix) || length >= sizeof(stem->text) ||
	    strcmp(name + length, suffix))
		return false;
	for (size_t i = 0; STEM_PATTERN[i]; i++)
		if (STEM_PATTERN[i] == '0' ? !isdigit((uint8_t)name[i])
					   : name[i] != STEM_PATTERN[i])
			return false;
	*stem = (struct stem){ 0 };
	memcpy(stem->text, name, length);
	return true;
}

int spool__open(const char *path, struct spool **out)
{
	AUTO(close) int fd = out_path__make_folder(path);

	if (fd < 0)
		return log_fail(fd, "cannot write in %s: %s; choose another folder with --dir",
				path, out_path__explain(fd));
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return log_fail(-EBUSY, "another agent is using %s; stop it, or give another --dir",
				path);
	*out = xmalloc(sizeof(**out));
	**out = (struct spool){ move_fd(&fd), xstrdup(path) };
	return 0;
}

void spool__free(struct spool *spool)
{
	if (!spool)
		return;
	close(spool->fd);
	free(spool->path);
	free(spool);
}

char *spool__path(const struct spool *spool, const struct stem *stem, const char *suffix)
{
	return xasprintf("%s/%s%s", spool->path, stem->text, suffix);
}

static int compare_stems(const void *a, const void *b)
{
	return strcmp(((const struct stem *)a)->text, ((const struct stem *)b)->text);
}

void spool__list(const struct spool *spool, const char *suffix, struct stems *stems)
{
	int fd = openat(spool->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	struct stem stem;

	stems->count = 0;
	if (!folder) {
		log_error("cannot list %s: %m", spool->path);
		close_auto(&fd);
		return;
	}
	for (struct dirent *entry; (entry = readdir(folder));)
		if (parse_name(entry->d_name, suffix, &stem))
			vec_push(stems, stem);
	closedir(folder);
	vec_sort(stems, compare_stems);
}

int64_t spool__size(const struct spool *spool, const struct stem *stem, const char *suffix)
{
	struct stat status;

	if (fstatat(spool->fd, name_of(stem, suffix).text, &status, AT_SYMLINK_NOFOLLOW))
		return -ENOENT;
	return S_ISREG(status.st_mode) ? status.st_size : -ENOENT;
}

int spool__create(const struct spool *spool, const struct stem *stem, const char *suffix)
{
	int fd = openat(spool->fd, name_of(stem, suffix).text,
			O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return log_fail(-errno, "cannot create %s/%s%s: %m", spool->path, stem->text,
				suffix);
	if (!give_to_invoker(fd))
		log_debug("cannot give %s%s to whoever ran sudo: %m", stem->text, suffix);
	return fd;
}

int spool__read(const struct spool *spool, const struct stem *stem, const char *suffix)
{
	AUTO(close)
	int fd = openat(spool->fd, name_of(stem, suffix).text,
			O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return -errno;
	return S_ISREG(status.st_mode) ? move_fd(&fd) : -EINVAL;
}

int spool__rename(const struct spool *spool, const struct stem *stem, const char *from,
		  const char *to)
{
	if (!renameat(spool->fd, name_of(stem, from).text, spool->fd, name_of(stem, to).text))
		return 0;
	return log_fail(-errno, "cannot rename %s/%s%s: %m", spool->path, stem->text, from);
}

bool spool__remove(const struct spool *spool, const struct stem *stem, const char *suffix)
{
	return !unlinkat(spool->fd, name_of(stem, suffix).text, 0);
}

static uint64_t finished_size(const struct spool *spool, const struct stem *stem)
{
	int64_t size = spool__size(spool, stem, SUFFIX_FINISHED);

	return size < 0 ? 0 : size;
}

struct trimmed spool__trim(const struct spool *spool, uint64_t bytes)
{
	AUTO(stems__release) struct stems stems = { 0 };
	struct trimmed result = { 0 };

	spool__list(spool, SUFFIX_FINISHED, &stems);
	vec_for_each(stem, &stems)
		result.bytes_left += finished_size(spool, stem);
	for (size_t i = 0; i + 1 < stems.count && result.bytes_left > bytes; i++) {
		uint64_t size = finished_size(spool, &stems.items[i]);

		result.removed_unsent += spool__remove(spool, &stems.items[i], SUFFIX_UNSENT);
		if (spool__remove(spool, &stems.items[i], SUFFIX_FINISHED)) {
			result.bytes_left -= min_u64(size, result.bytes_left);
			result.removed++;
		}
	}
	return result;
}
