#include "capture/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/u64map.h"
#include "capture/locate.h"
#include "store/debug_symbols.h"
#include "store/digest.h"
#include "store/saver.h"
#include "system/io.h"

/* How long samples wait for one file, in all. Later ones get its names if it turns up. */
#define LOAD_PATIENCE_NS (3 * NS_PER_SEC)
/* And how long while the ring is filling up. */
#define LEAST_PATIENCE_NS (100 * NS_PER_MS)
/* A build runs the same programs again and again, but an open file blocks umount. */
#define KEEP_OPEN_NS NS_PER_SEC
#define KEEP_IMAGE_NS (10 * NS_PER_SEC)
#define IDLE_IMAGE_BYTES (32 * MIB)
#define NEIGHBOUR_SLOTS 256

/* A copy of an MMAP record, which tells where the file may be found. */
struct mmap_copy {
	size_t size;
	struct wire_mmap mmap;
};

struct file {
	struct binary binary;
	struct files *files;
	struct wire_file_id id;
	bool is_vdso;
	bool is_copy; /* `fd` is not the file itself. Only the job uses this */
	/* The job's too: who had it mapped when it was opened, and where in their root. */
	int32_t mapper_tid;
	char *path_in_root;
	_Atomic(struct image *) image;
	struct job job;
	/* The rest is under the lock. */
	struct file *same_hash;
	bool busy; /* the job is queued or running */
	struct mmap_copy *last_mmap; /* where to look next, or NULL */
	int fd; /* with a saver, kept after loading: the path may go while the file is mapped */
	char *path; /* the first that it was mapped under; with a saver only */
	bool has_other_paths;
	enum miss why; /* of the last failure */
	bool hopeless; /* it was the right file, and could not be read */
	uint64_t wanted_ns; /* when a sample first needed it */
	uint64_t patience_ns; /* from then on */
	uint64_t used_ns; /* when it was last known to be mapped */
};

struct files {
	struct producer *producer;
	struct pool *pool;
	struct saver *saver; /* or NULL */
	bool compresses;
	pthread_mutex_t lock;
	pthread_cond_t finished;
	struct file *awaited; /* by a sample */
	struct u64map by_hash;
	uint64_t serial;
	uint64_t max_kept_fd; /* half of the limit: the rest is for work in progress */
	uint64_t closed_early; /* files that could not be kept open */
	/* An early, so probably lasting, process of each mount namespace. */
	struct {
		uint32_t mount_ns;
		int32_t pid;
	} neighbours[NEIGHBOUR_SLOTS];
};

static void compress_tables(const struct file *file, struct image *image)
{
	if (!image || !file->files->compresses)
		return;
	image__compress(image);
	debug_symbols__compress(file->binary.debug_symbols);
}

static enum miss read_image(struct file *file, int fd, struct image **image)
{
	struct producer *producer = file->files->producer;
	AUTO(image__free) struct image *read = NULL;
	AUTO(free) void *vdso = file->is_vdso ? producer__read_vdso(producer, &file->id) : NULL;
	int err = vdso ? image__from_memory(vdso, file->id.size, &read) : image__from_fd(fd, &read);
	const uint8_t *build_id;

	if (!err && !vdso && !image__build_id(read, &build_id))
		err = digest_file(fd, &file->binary.digest);
	/* Only now is it known that nobody wrote to the file before or while it was read. */
	enum miss why = vdso || file->is_copy ? MISS_NONE : check_file(producer, fd, &file->id);

	if (why)
		return why;
	if (err)
		return err == -ENOEXEC || err == -EFBIG ? MISS_BAD_ELF : MISS_FILE_UNREADABLE;
	if (file->path_in_root)
		file->binary.debug_symbols =
			debug_symbols__load(read, fd, file->path_in_root, file->mapper_tid);
	compress_tables(file, read);
	*image = MOVE(read);
	return MISS_NONE;
}

/* With the lock held. True if the saver took `fd` over. */
static bool offer(const struct file *file, int fd)
{
	return file->files->saver && file->path && file->image && fd >= 0 &&
	       saver__offer(file->files->saver, fd, file->path, file->has_other_paths,
			    hash_bytes(&file->id, sizeof(file->id)));
}

static void note_mapper(struct file *file, const struct mmap_copy *copy)
{
	struct mmap_path path;

	mmap_path__decode(&path, &copy->mmap, copy->size);
	free(file->path_in_root);
	file->path_in_root = xstrdup(path.text + path.in_root);
	file->mapper_tid = copy->mmap.range.header.tid;
}

/* These two are called with the lock held, and drop it while they work. */
static void open_file(struct file *file)
{
	struct files *files = file->files;
	AUTO(free) struct mmap_copy *last_mmap = MOVE(file->last_mmap);
	typeof(files->neighbours[0]) *known =
		&files->neighbours[last_mmap->mmap.mount_ns % NEIGHBOUR_SLOTS];
	int32_t neighbour = known->mount_ns == last_mmap->mmap.mount_ns ? known->pid : 0;
	enum miss why = MISS_NONE;
	char root[32];

	pthread_mutex_unlock(&files->lock);
	snprintf(root, sizeof(root), "/proc/%d", neighbour);
	if (access(root, F_OK))
		neighbour = 0;
	int fd = locate_file(files->producer, &last_mmap->mmap, last_mmap->size, neighbour, &why);

	file->is_copy = fd < 0 && (fd = copy_from_users_mount(&last_mmap->mmap)) >= 0;
	note_mapper(file, last_mmap);
	pthread_mutex_lock(&files->lock);
	if (!neighbour) {
		known->mount_ns = last_mmap->mmap.mount_ns;
		known->pid = last_mmap->mmap.range.header.pid;
	}
	file->fd = fd < 0 ? -1 : fd;
	file->why = why;
}

/* Descriptors are handed out lowest first, so a high one shows that few are left. */
static bool is_scarce(const struct files *files, int fd)
{
	return fd >= 0 && (uint64_t)fd > files->max_kept_fd;
}

static void load_image(struct file *file)
{
	struct image *image = NULL;
	int fd = move_fd(&file->fd);
	int spare = file->path ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
	bool must_close = is_scarce(file->files, fd);

	pthread_mutex_unlock(&file->files->lock);
	enum miss why = read_image(file, fd, &image);

	pthread_mutex_lock(&file->files->lock);
	file->why = why;
	file->hopeless = !image;
	file->image = image;
	/* What is gone already is saved now, and not when the recording ends. */
	if (!must_close && offer(file, fd)) {
		fd = -1;
		must_close = is_scarce(file->files, spare);
		if (!must_close)
			file->fd = move_fd(&spare);
	}
	file->files->closed_early += must_close;
	pthread_mutex_unlock(&file->files->lock);
	close_auto(&fd);
	close_auto(&spare);
	pthread_mutex_lock(&file->files->lock);
}

static bool can_load(const struct file *file)
{
	return (file->fd >= 0 || file->is_vdso) && !file->image && !file->hopeless;
}

static void run_job(struct job *job, bool cancelled)
{
	struct file *file = container_of(job, struct file, job);
	LOCKED(&file->files->lock);

	while (!cancelled && file->last_mmap && file->fd < 0)
		open_file(file);
	/* A file that cannot stay open until a sample needs it is read now. */
	if (!cancelled && can_load(file) && (file->wanted_ns || is_scarce(file->files, file->fd)))
		load_image(file);
	if (is_scarce(file->files, file->fd)) {
		int fd = move_fd(&file->fd);

		pthread_mutex_unlock(&file->files->lock);
		close(fd);
		pthread_mutex_lock(&file->files->lock);
	}
	free(MOVE(file->last_mmap));
	file->busy = false;
	pthread_cond_broadcast(&file->files->finished);
}

static void start_job(struct file *file)
{
	if (file->busy)
		return;
	file->busy = true;
	pool__submit(file->files->pool, &file->job);
}

static struct image *load(struct binary *binary, enum miss *why)
{
	struct file *file = container_of(binary, struct file, binary);
	struct files *files = file->files;

	if (file->image)
		return file->image;
	LOCKED(&files->lock);

	if (!file->wanted_ns) {
		file->wanted_ns = monotonic_ns();
		file->patience_ns = LOAD_PATIENCE_NS;
	}
	if (can_load(file))
		start_job(file);
	files->awaited = file;
	for (uint64_t now;
	     file->busy && (now = monotonic_ns()) < file->wanted_ns + file->patience_ns;) {
		wait_until(&files->finished, &files->lock, now + 25 * NS_PER_MS);
		pool__tend(files->pool);
	}
	files->awaited = NULL;
	*why = file->why ?: MISS_FILE_UNREADABLE;
	return file->image;
}

static struct image *peek(const struct binary *binary)
{
	return container_of(binary, struct file, binary)->image;
}

void files__end_long_wait(struct files *files)
{
	LOCKED(&files->lock);

	if (files->awaited)
		files->awaited->patience_ns = LEAST_PATIENCE_NS;
	pthread_cond_broadcast(&files->finished);
}

static struct file *find_or_add(struct files *files, const struct wire_file_id *id, bool is_vdso)
{
	static const struct binary_ops ops = { .load = load, .peek = peek };
	uint64_t hash = hash_bytes(id, sizeof(*id));
	struct file *first = u64map__get_pointer(&files->by_hash, hash), *file = first;

	while (file && (memcmp(&file->id, id, sizeof(*id)) || file->is_vdso != is_vdso))
		file = file->same_hash;
	if (file)
		return file;
	file = xmalloc(sizeof(*file));
	*file = (struct file){
		.binary = { .ops = &ops,
			    .serial = ++files->serial,
			    .size = id->size,
			    .key = wire_file_id__key(id) },
		.files = files,
		.id = *id,
		.is_vdso = is_vdso,
		.job.run = run_job,
		.same_hash = first,
		.fd = -1,
	};
	u64map__set_pointer(&files->by_hash, hash, file);
	return file;
}

static void note_path(struct file *file, const struct wire_mmap *mmap, size_t size)
{
	struct mmap_path path;

	mmap_path__decode(&path, mmap, size);
	if (file->path)
		file->has_other_paths |= strcmp(file->path, path.text) != 0;
	else
		file->path = xstrdup(path.text);
}

static bool needs_opening(const struct file *file)
{
	return file->files->pool && !file->is_vdso && file->fd < 0 && !file->hopeless &&
	       (!file->image || file->files->saver);
}

struct binary *files__get(struct files *files, const struct wire_mmap *mmap, size_t size)
{
	if (!mmap->file.inode && !mmap->file.size)
		return NULL;
	LOCKED(&files->lock);
	struct file *file =
		find_or_add(files, &mmap->file, mmap->range.header.flags & WIRE_SPECIAL);

	file->used_ns = mmap->range.header.time_ns;
	if (files->saver && !file->is_vdso)
		note_path(file, mmap, size);
	if (needs_opening(file)) {
		free(file->last_mmap);
		file->last_mmap = xmalloc(offsetof(struct mmap_copy, mmap) + size);
		file->last_mmap->size = size;
		memcpy(&file->last_mmap->mmap, mmap, size);
		/* An earlier failure has not used up the patience for this attempt. */
		if (!file->busy)
			file->wanted_ns = 0;
		start_job(file);
	}
	return binary__get(&file->binary);
}

static void file__free(struct file *file)
{
	close_auto(&file->fd);
	debug_symbols__free(file->binary.debug_symbols);
	image__free(file->image);
	free(file->path_in_root);
	free(file->last_mmap);
	free(file->path);
	free(file);
}

/* Closing can block too, so it is a job. */
static void run_free(struct job *job, bool cancelled)
{
	file__free(container_of(job, struct file, job));
}

static void forget(struct files *files, struct file *file)
{
	uint64_t hash = hash_bytes(&file->id, sizeof(file->id));
	struct file *first = u64map__get_pointer(&files->by_hash, hash), **link = &first;

	while (*link != file)
		link = &(*link)->same_hash;
	*link = file->same_hash;
	if (first)
		u64map__set_pointer(&files->by_hash, hash, first);
	else
		u64map__remove(&files->by_hash, hash);
	file->job.run = run_free;
	if (file->fd >= 0)
		pool__submit(files->pool, &file->job);
	else
		file__free(file);
}

static int newest_first(const void *a, const void *b)
{
	return compare_u64((*(struct file *const *)b)->used_ns,
			   (*(struct file *const *)a)->used_ns);
}

void files__tend(struct files *files)
{
	VEC(struct file *) idle = { 0 };
	LOCKED(&files->lock);
	uint64_t now = monotonic_ns(), image_bytes = 0;

	u64map_for_each(entry, &files->by_hash) {
		for (struct file *file = entry->pointer; file; file = file->same_hash) {
			compress_tables(file, file->image);
			if (file->binary.references || file->busy)
				file->used_ns = now;
			else
				vec_push(&idle, file);
		}
	}
	vec_sort(&idle, newest_first);
	vec_for_each(it, &idle) {
		struct file *file = *it;

		image_bytes += file->image ? image__memory(file->image) : 0;
		image_bytes += debug_symbols__memory(file->binary.debug_symbols);
		if (now > file->used_ns + KEEP_OPEN_NS && offer(file, file->fd))
			file->fd = -1;
		bool keep_long = file->image && file->fd < 0 && image_bytes <= IDLE_IMAGE_BYTES;

		if (now > file->used_ns + (keep_long ? KEEP_IMAGE_NS : KEEP_OPEN_NS))
			forget(files, file);
	}
	vec_free(&idle);
	if (files->saver)
		saver__tend(files->saver);
}

void files__start_saving(struct files *files)
{
	LOCKED(&files->lock);

	files->saver = saver__new();
}

static struct saver *offer_all(struct files *files)
{
	LOCKED(&files->lock);

	u64map_for_each(entry, &files->by_hash) {
		for (struct file *file = entry->pointer; file; file = file->same_hash) {
			if (offer(file, file->fd))
				file->fd = -1;
		}
	}
	if (files->saver && files->closed_early)
		log_warning(
			"%lu mapped files could not be kept open, so any of them that were deleted have names but no source lines; raise the hard limit of `ulimit -n`",
			files->closed_early);
	return MOVE(files->saver);
}

void files__finish_saving(struct files *files)
{
	struct saver *saver = files ? offer_all(files) : NULL;

	if (saver)
		saver__finish(saver);
}

struct files *files__new(struct producer *producer, struct pool *pool, bool compresses)
{
	struct files *files = xcalloc(1, sizeof(*files));

	files->producer = producer;
	files->pool = pool;
	files->compresses = compresses;
	files->max_kept_fd = descriptor_limit() / 2;
	return files;
}

void files__free(struct files *files)
{
	if (!files)
		return;
	u64map_for_each(entry, &files->by_hash) {
		for (struct file *file = entry->pointer, *next; file; file = next) {
			next = file->same_hash;
			file__free(file);
		}
	}
	u64map__clear(&files->by_hash);
	free(files);
}
