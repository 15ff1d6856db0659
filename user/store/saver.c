#include "store/saver.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/pool.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/u64map.h"
#include "store/cache.h"
#include "store/digest.h"
#include "system/io.h"

/* Each waiting file holds a descriptor, and perhaps the disk space of a deleted file. */
#define MAX_WAITING 4096
#define MAX_REMEMBERED 65536
/* One copy at a time is kindest to the disk, so another starts only beside one that seems stuck. */
#define STUCK_NS (3 * NS_PER_SEC)
#define FINISH_PATIENCE_NS (30 * NS_PER_SEC)

struct saver {
	struct cache *cache;
	struct pool *pool;
	pthread_mutex_t lock;
	pthread_cond_t finished;
	struct u64map settled; /* tokens of files that were saved, or cannot be */
	size_t waiting;
	uint64_t moved_ns;
	uint64_t saved_files, saved_bytes, failed_files;
	char *first_failure;
};

struct save {
	struct job job;
	struct saver *saver;
	int fd;
	char *path;
	bool has_other_paths;
	uint64_t token;
};

struct saver *saver__new(void)
{
	struct saver *saver = xcalloc(1, sizeof(*saver));

	saver->cache = cache__new();
	saver->pool = pool__new();
	return saver;
}

/* A container often has the very file that the host has at the same path. */
static bool is_same_build(int fd, int other_fd)
{
	struct stored_file ours = { .fd = fd }, other = { .fd = other_fd };

	return !stored_file__identify(&ours) && !stored_file__identify(&other) &&
	       build_id__matches(&ours.id, &other.id);
}

static bool is_reachable(const struct save *save)
{
	AUTO(close) int there = save->has_other_paths ? -1 : open_regular(AT_FDCWD, save->path);
	struct stat ours, other;

	if (there < 0 || fstat(save->fd, &ours) || fstat(there, &other) ||
	    ours.st_size != other.st_size)
		return false;
	return (ours.st_dev == other.st_dev && ours.st_ino == other.st_ino) ||
	       is_same_build(save->fd, there);
}

/*
 * Whether this thread can enter the folder that the file is in, or was deleted from. A folder of
 * that name on another mount, or made since, is another folder. A memfd is on a mount of its own.
 */
static bool can_enter_folder_of(int fd)
{
	AUTO(free) char *link = xasprintf("/proc/self/fd/%d", fd);
	char path[PATH_MAX + 2] = { 0 };
	char *slash = readlink(link, path, PATH_MAX) > 0 ? strrchr(path, '/') : NULL;
	struct statx file, folder;

	if (!slash)
		return false;
	memcpy(slash, "/.", sizeof("/."));
	if (statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID | STATX_CTIME, &file) ||
	    statx(AT_FDCWD, path, 0, STATX_MNT_ID | STATX_BTIME, &folder))
		return false;
	bool is_newer =
		(folder.stx_mask & STATX_BTIME) &&
		(compare_u64(folder.stx_btime.tv_sec, file.stx_ctime.tv_sec)
			 ?: compare_u64(folder.stx_btime.tv_nsec, file.stx_ctime.tv_nsec)) > 0;

	return folder.stx_mnt_id == file.stx_mnt_id && !is_newer;
}

/* The copy will be the invoker's, so it must be of a file that they could have read. */
static bool invoker_may_read(const struct save *save)
{
	const struct invoker *invoker = cache__invoker(save->saver->cache);

	if (!invoker->account)
		return true;
	AUTO(invoker__leave) struct saved_rights rights = invoker__enter(invoker);
	AUTO(close) int fd = rights.refused ? -1 : reopen_regular(save->fd);
	struct stat status;

	return fd >= 0 && !fstat(fd, &status) &&
	       (status.st_uid == invoker->account->uid || can_enter_folder_of(fd));
}

static int copy(const struct save *save, uint64_t limit)
{
	struct stored_file file = { .fd = save->fd };

	if (file_size(file.fd) > min_u64(limit, STORE_MAX_FILE))
		return -E2BIG;
	int err = stored_file__identify(&file) ?: stored_file__hash(&file);

	file.role = ROLE_MAPPED;
	stored_file__name(&file, save->path);
	return err ?: cache__add(save->saver->cache, &file);
}

/* With the lock held. */
static void note_failure(struct saver *saver, const char *path, const char *why)
{
	if (!saver->failed_files++)
		saver->first_failure = xasprintf("%s: %s", path, why);
}

static bool is_settled(struct saver *saver, uint64_t token)
{
	LOCKED(&saver->lock);

	return u64map__get(&saver->settled, token);
}

static void save_file(const struct save *save)
{
	struct saver *saver = save->saver;

	if (is_settled(saver, save->token) || is_reachable(save))
		return;
	uint64_t limit = cache__limit(saver->cache), size = file_size(save->fd);
	bool allowed = invoker_may_read(save);
	int result = limit && allowed ? copy(save, limit) : 0;
	LOCKED(&saver->lock);

	if (saver->settled.count >= MAX_REMEMBERED)
		u64map__clear(&saver->settled);
	u64map__set(&saver->settled, save->token, 1);
	if (limit && !allowed)
		note_failure(saver, save->path, "the user who ran sudo may not read it");
	if (result < 0)
		note_failure(saver, save->path, cache_error(result));
	saver->saved_files += result > 0;
	saver->saved_bytes += result > 0 ? size : 0;
}

static void run_save(struct job *job, bool cancelled)
{
	AUTO(free) struct save *save = container_of(job, struct save, job);
	struct saver *saver = save->saver;

	if (!cancelled)
		save_file(save);
	close(save->fd);
	free(save->path);
	LOCKED(&saver->lock);

	saver->waiting--;
	saver->moved_ns = monotonic_ns();
	pthread_cond_signal(&saver->finished);
}

bool saver__offer(struct saver *saver, int fd, const char *path, bool has_other_paths,
		  uint64_t token)
{
	struct save save = { { run_save }, saver, fd, NULL, has_other_paths, token };
	LOCKED(&saver->lock);

	if (saver->waiting >= MAX_WAITING) {
		note_failure(saver, path, "too many files were waiting");
		return false;
	}
	if (!saver->waiting++)
		saver->moved_ns = monotonic_ns();
	save.path = xstrdup(path);
	pool__submit(saver->pool, xmemdup(&save, sizeof(save)));
	return true;
}

void saver__tend(struct saver *saver)
{
	LOCKED(&saver->lock);
	uint64_t now = monotonic_ns();

	if (!saver->waiting || now - saver->moved_ns < STUCK_NS)
		return;
	saver->moved_ns = now;
	pool__tend(saver->pool);
}

/* The recorder keeps these blocked. */
static bool is_asked_to_stop(void)
{
	sigset_t pending;

	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

static size_t wait_briefly(struct saver *saver)
{
	LOCKED(&saver->lock);

	if (saver->waiting)
		wait_until(&saver->finished, &saver->lock, monotonic_ns() + 100 * NS_PER_MS);
	return saver->waiting;
}

static void summarise(struct saver *saver)
{
	const char *folder = cache__path(saver->cache);
	LOCKED(&saver->lock);

	if (saver->saved_files)
		log_info("Saved %lu file%s (%s) that no path reaches any more in %s.",
			 saver->saved_files, saver->saved_files == 1 ? "" : "s",
			 format_size(saver->saved_bytes).text, folder);
	if (saver->failed_files)
		log_warning(
			"%lu file%s that no path reaches any more could not be saved in %s, and will have names but no source lines; the first is %s",
			saver->failed_files, saver->failed_files == 1 ? "" : "s", folder,
			saver->first_failure);
	if (saver->waiting)
		log_warning(
			"stopped waiting for %zu files to be saved in %s; any that are gone will have names but no source lines",
			saver->waiting, folder);
}

void saver__finish(struct saver *saver)
{
	uint64_t started_ns = monotonic_ns(), waited_ns = 0;

	while (wait_briefly(saver) && waited_ns < FINISH_PATIENCE_NS &&
	       !(waited_ns > NS_PER_SEC && is_asked_to_stop())) {
		if (waited_ns > NS_PER_SEC)
			log_status(
				"Saving files that no path reaches any more; Ctrl-C stops waiting.");
		saver__tend(saver);
		waited_ns = monotonic_ns() - started_ns;
	}
	log_status_clear();
	summarise(saver);
	if (!pool__free(saver->pool))
		return;
	cache__free(saver->cache);
	u64map__clear(&saver->settled);
	free(saver->first_failure);
	free(saver);
}
