#include "capture/unknown_runtimes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pool.h"
#include "base/thread.h"
#include "system/procfs.h"
#include "wire.h"

#define PATIENCE_NS (3 * NS_PER_SEC)

struct unknown {
	const struct runtime *runtime;
	char *path;
};

struct search {
	struct job job;
	pthread_mutex_t lock;
	VEC(struct unknown) found; /* under the lock */
	struct u64map seen; /* by device and inode */
};

static bool is_unknown(const struct interpreter_module *module, int fd)
{
	AUTO(image__free) struct image *image = NULL;

	return !image__from_fd(fd, &image) && image__has_landmark(image, module->loop) &&
	       !module->describe(image, &(struct interpreter){ 0 });
}

static void check_mapping(struct search *search, int task, char *line)
{
	char *path = strchr(line, '/'), name[64];
	const struct runtime *runtime = path ? runtimes__of_file(all_runtimes, path) : NULL;
	uint64_t start, end;
	struct stat status;

	if (!runtime || !procfs__parse_code_range(line, &start, &end))
		return;
	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, start, end);
	if (fstatat(task, name, &status, 0) || !S_ISREG(status.st_mode) ||
	    u64map__get(&search->seen, wire_mix(status.st_dev, status.st_ino)))
		return;
	u64map__set(&search->seen, wire_mix(status.st_dev, status.st_ino), true);
	AUTO(close) int fd = openat(task, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 || !is_unknown(runtime->interpreter, fd))
		return;
	LOCKED(&search->lock);

	vec_push(&search->found, (struct unknown){ runtime, xstrndup(path, strcspn(path, "\n")) });
}

static void check_process(struct search *search, int32_t pid)
{
	AUTO(free) char *folder = xasprintf("/proc/%d", pid);
	AUTO(close) int task = open(folder, O_PATH | O_CLOEXEC);
	AUTO(fclose) FILE *maps = procfs__open_maps(task);
	AUTO(free) char *line = NULL;

	for (size_t size = 0; maps && getline(&line, &size, maps) > 0;)
		check_mapping(search, task, line);
}

static void run(struct job *job, bool cancelled)
{
	AUTO(idlist__release) struct idlist pids = { 0 };

	if (!cancelled)
		procfs__list_ids("/proc", &pids);
	vec_for_each(pid, &pids)
		check_process(container_of(job, struct search, job), (int32_t)*pid);
}

static void tell_all(struct search *search, unknown_runtime_fn *tell, void *context)
{
	LOCKED(&search->lock);

	vec_for_each(it, &search->found) {
		tell(context, it->runtime, it->path);
		free(it->path);
	}
	vec_free(&search->found);
}

void unknown_runtimes__list(unknown_runtime_fn *tell, void *context)
{
	struct search *search = xcalloc(1, sizeof(*search));
	struct pool *pool = pool__new();

	search->job.run = run;
	pool__submit(pool, &search->job);
	while (!pool__is_settled(pool, PATIENCE_NS))
		usleep(1000);
	tell_all(search, tell, context);
	if (!pool__free(pool))
		return; /* NOLINT(clang-analyzer-unix.Malloc): the job that is stuck has it */
	u64map__clear(&search->seen);
	free(search);
}
