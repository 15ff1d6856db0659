#include "store/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "store/cache_folder.h"
#include "store/digest.h"
#include "system/io.h"

#define LIMIT_FILE "limit"
/* A larger entry is checked by its build-id alone when it is used, and in full by `cache gc`. */
#define HASH_ON_USE_SIZE (64 * MIB)
/* The recording is probably on the same disk, and matters more. */
#define SPARE_DISK (256 * MIB)

struct cache {
	struct invoker *invoker;
	char *path; /* NULL if there is no home */
	struct file_set set;
};

/* The open folder and the rights to use it, for the length of a scope. */
struct visit {
	struct saved_rights rights;
	int folder; /* or a negative errno */
	struct file_set entries;
};

static struct visit visit__begin(const struct cache *cache, bool for_writing)
{
	struct visit visit = { invoker__enter(cache->invoker), -EDESTADDRREQ };

	if (visit.rights.refused)
		visit.folder = -EPERM;
	else if (cache->path)
		visit.folder = cache_folder__open(cache->path, for_writing);
	return visit;
}

static void visit__end_auto(struct visit *visit)
{
	vec_free(&visit->entries.files);
	close_auto(&visit->folder);
	invoker__leave_auto(&visit->rights);
}

static bool is_intact(int fd, const struct stored_file *entry)
{
	struct build_id_text sha256;

	return !hash_file(fd, -1, &sha256) && !strcmp(sha256.text, entry->sha256.text);
}

static int open_entry(struct file_set *set, const struct stored_file *entry)
{
	AUTO(visit__end)
	struct visit visit = visit__begin(container_of(set, struct cache, set), false);
	AUTO(close)
	int fd = visit.folder < 0 ? visit.folder
				  : open_regular(visit.folder, entry_name(entry).text);

	if (fd < 0)
		return fd;
	if (file_size(fd) <= HASH_ON_USE_SIZE && !is_intact(fd, entry)) {
		log_warning("the cached copy of %s is damaged; `truestack cache gc` removes it",
			    entry->name);
		return -EBADMSG;
	}
	futimens(fd, NULL);
	return move_fd(&fd);
}

struct cache *cache__new(void)
{
	struct cache *cache = xcalloc(1, sizeof(*cache));
	const char *chosen = getenv("TRUESTACK_CACHE"), *xdg = getenv("XDG_CACHE_HOME");

	cache->invoker = invoker__new();
	if (chosen && chosen[0])
		cache->path = xstrdup(chosen);
	else if (xdg && xdg[0] == '/')
		cache->path = xasprintf("%s/truestack", xdg);
	else if (cache->invoker->home)
		cache->path = xasprintf("%s/.cache/truestack", cache->invoker->home);
	cache->set = (struct file_set){ .open = open_entry, .description = "the cache" };
	return cache;
}

void cache__free(struct cache *cache)
{
	if (!cache)
		return;
	invoker__free(cache->invoker);
	vec_free(&cache->set.files);
	free(cache->path);
	free(cache);
}

const struct invoker *cache__invoker(const struct cache *cache)
{
	return cache->invoker;
}

const char *cache__path(const struct cache *cache)
{
	return cache->path ?: "the cache";
}

const char *cache_error(int err)
{
	switch (-err) {
	case EDESTADDRREQ:
		return "there is no home folder to keep it in; set TRUESTACK_CACHE";
	case EACCES:
	case EPERM:
		return "it is not this user's (under sudo, the invoking user's); set TRUESTACK_CACHE";
	case EROFS:
		return "it is read-only; set TRUESTACK_CACHE";
	case E2BIG:
		return "it would pass its limit; raise that with `truestack cache limit SIZE`";
	case EAGAIN:
		return "the file changed while it was being copied";
	default:
		return strerror(-err);
	}
}

int cache__list(struct cache *cache, struct file_set **out)
{
	AUTO(visit__end) struct visit visit = visit__begin(cache, false);

	*out = &cache->set;
	cache->set.files.count = 0;
	if (visit.folder < 0)
		return visit.folder == -ENOENT ? 0 : visit.folder;
	return cache_folder__scan(visit.folder, &cache->set);
}

static uint64_t read_limit(int folder)
{
	AUTO(close) int fd = folder < 0 ? folder : open_regular(folder, LIMIT_FILE);
	char text[32] = "";
	uint64_t limit;

	if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
		return CACHE_DEFAULT_LIMIT;
	text[strcspn(text, "\n")] = '\0';
	return parse_size(text, &limit) ? CACHE_DEFAULT_LIMIT : limit;
}

uint64_t cache__limit(const struct cache *cache)
{
	AUTO(visit__end) struct visit visit = visit__begin(cache, false);

	return read_limit(visit.folder);
}

static int lock(const struct visit *visit)
{
	return visit->folder < 0 ? visit->folder : cache_folder__lock(visit->folder);
}

static int create_temporary(const struct visit *visit, struct entry_name *name)
{
	AUTO(close) int held = lock(visit);

	if (held < 0)
		return held;
	cache_folder__sweep(visit->folder);
	return cache_folder__create_temporary(visit->folder, name);
}

int cache__set_limit(const struct cache *cache, uint64_t bytes)
{
	AUTO(visit__end) struct visit visit = visit__begin(cache, true);
	struct entry_name name;
	AUTO(close) int fd = create_temporary(&visit, &name);

	if (fd < 0)
		return fd;
	if (dprintf(fd, "%" PRIu64 "\n", bytes) < 0 || fdatasync(fd) ||
	    renameat(visit.folder, name.text, visit.folder, LIMIT_FILE))
		return -errno;
	return 0;
}

static int remove_entry(int folder, const struct stored_file *entry, struct cache_removal *removed)
{
	if (unlinkat(folder, entry_name(entry).text, 0))
		return errno == ENOENT ? 0 : -errno;
	removed->files++;
	removed->bytes += entry->size;
	return 0;
}

/* What other users can make `record` save must not push out what the invoker added. */
static bool may_evict(const struct stored_file *entry, const struct stored_file *newcomer)
{
	return !newcomer || newcomer->role != ROLE_MAPPED || entry->role == ROLE_MAPPED;
}

static bool can_fit(const struct visit *visit, const struct stored_file *newcomer, uint64_t limit)
{
	uint64_t needed = newcomer->size;

	vec_for_each(entry, &visit->entries.files)
		needed += may_evict(entry, newcomer) ? 0 : entry->size;
	return needed <= limit;
}

static int evict(const struct visit *visit, const struct stored_file *newcomer, uint64_t limit,
		 struct cache_removal *removed)
{
	uint64_t total = newcomer ? newcomer->size : 0;
	int err = 0;

	vec_for_each(entry, &visit->entries.files)
		total += entry->size;
	for (size_t i = visit->entries.files.count; !err && total > limit && i--;) {
		const struct stored_file *entry = &visit->entries.files.items[i];

		if (!may_evict(entry, newcomer))
			continue;
		err = remove_entry(visit->folder, entry, removed);
		total -= entry->size;
	}
	return err;
}

static bool has_disk_for(int folder, const struct stored_file *file)
{
	struct statvfs disk;

	return file->role != ROLE_MAPPED || fstatvfs(folder, &disk) || !disk.f_blocks ||
	       disk.f_bavail * disk.f_frsize >= file->size + SPARE_DISK;
}

/* 1 if the file is to be added, and 0 if it is there, which counts as a use. */
static int admit(struct visit *visit, const struct stored_file *file)
{
	int err = visit->folder < 0 ? visit->folder
				    : cache_folder__scan(visit->folder, &visit->entries);

	if (err)
		return err;
	vec_for_each(entry, &visit->entries.files) {
		if (!stored_file__equals(entry, file))
			continue;
		AUTO(close) int fd = open_regular(visit->folder, entry_name(entry).text);

		if (fd >= 0 && is_intact(fd, entry))
			return futimens(fd, NULL) ? -errno : 0;
		remove_entry(visit->folder, entry, &(struct cache_removal){ 0 });
		entry->size = 0;
	}
	return can_fit(visit, file, read_limit(visit->folder)) ? 1 : -E2BIG;
}

static int fill(int temporary, const struct stored_file *file)
{
	struct build_id_text sha256;
	int err = file_size(file->fd) == file->size ? hash_file(file->fd, temporary, &sha256)
						    : -EAGAIN;

	if (err)
		return err;
	if (strcmp(sha256.text, file->sha256.text))
		return -EAGAIN;
	return fdatasync(temporary) ? -errno : 0;
}

static int commit(struct visit *visit, const char *temporary, const struct stored_file *file)
{
	AUTO(close) int held = lock(visit);
	int result = held < 0 ? held : admit(visit, file);

	if (result <= 0)
		return result;
	result = evict(visit, file, read_limit(visit->folder), &(struct cache_removal){ 0 });
	if (result)
		return result;
	return renameat(visit->folder, temporary, visit->folder, entry_name(file).text) ? -errno
											: 1;
}

int cache__add(const struct cache *cache, const struct stored_file *file)
{
	AUTO(visit__end) struct visit visit = visit__begin(cache, true);
	int result = admit(&visit, file);
	struct entry_name name;

	if (result <= 0)
		return result;
	if (!has_disk_for(visit.folder, file))
		return -ENOSPC;
	AUTO(close) int temporary = create_temporary(&visit, &name);

	if (temporary < 0)
		return temporary;
	result = fill(temporary, file) ?: commit(&visit, name.text, file);
	if (result <= 0)
		unlinkat(visit.folder, name.text, 0);
	return result;
}

int cache__remove(const struct cache *cache, const struct stored_file *entry,
		  struct cache_removal *removed)
{
	AUTO(visit__end) struct visit visit = visit__begin(cache, true);

	return visit.folder < 0 ? visit.folder : remove_entry(visit.folder, entry, removed);
}

int cache__trim(const struct cache *cache, uint64_t limit, struct cache_removal *removed)
{
	AUTO(visit__end) struct visit visit = visit__begin(cache, true);
	AUTO(close) int held = lock(&visit);

	if (held < 0)
		return held;
	cache_folder__sweep(visit.folder);
	return cache_folder__scan(visit.folder, &visit.entries)
		       ?: evict(&visit, NULL, limit, removed);
}

int cache__remove_damaged(const struct cache *cache, struct cache_removal *removed)
{
	AUTO(visit__end) struct visit visit = visit__begin(cache, true);
	int err =
		visit.folder < 0 ? visit.folder : cache_folder__scan(visit.folder, &visit.entries);

	vec_for_each(entry, &visit.entries.files) {
		AUTO(close) int fd = open_regular(visit.folder, entry_name(entry).text);

		if (!err && fd >= 0 && !is_intact(fd, entry))
			err = remove_entry(visit.folder, entry, removed);
	}
	return err;
}
