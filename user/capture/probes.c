#include "capture/probes.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/pool.h"
#include "base/thread.h"
#include "base/u64map.h"
#include "capture/probe_set.h"
#include "system/child.h"

#define MAX_SETS 64
#define PATIENCE_NS (10 * NS_PER_SEC)
#define EVERY_PROCESS (-1)
/* A command gets probes in these and in its own file before it starts; in others once mapped. */
#define USUAL_ALLOCATORS \
	"/usr/{lib,lib64,lib/x86_64-linux-*,local/lib}/lib{c.so.6,c.so,{je,tc,mi}malloc*.so.?}"

struct probed {
	struct job job; /* that removes its probes */
	uint64_t sets; /* a bit for each that it has */
	bool was_late;
	struct probe_links links;
};

struct probes {
	const struct capture_options *options;
	const struct producer *producer;
	struct pool *placing, *removing;
	struct u64map files; /* the ring's thread's: by key, those that have been looked into */
	pthread_mutex_t lock;
	struct probe_set *sets[MAX_SETS];
	size_t set_count;
	struct u64map set_by_inode; /* its bit */
	uint64_t wanted; /* the sets that every process gets */
	struct u64map processes; /* by pid */
	uint64_t late;
	int error;
};

struct placing {
	struct job job;
	struct probes *probes;
	int32_t pid;
	bool is_new, is_running;
	uint64_t start, end; /* of a mapping to look into, or 0 */
};

static void remove_probes(struct job *job, bool cancelled)
{
	struct probed *process = container_of(job, struct probed, job);

	probe_links__release(&process->links);
	free(process);
}

/* Call these two with the lock. */
static void forget(struct probes *probes, int32_t pid)
{
	struct probed *process = u64map__get_pointer(&probes->processes, pid);

	u64map__remove(&probes->processes, pid);
	if (process)
		pool__submit(probes->removing, &process->job);
}

static void place(struct probes *probes, int32_t pid, uint64_t sets, bool is_running)
{
	struct probed *process = u64map__get_pointer(&probes->processes, pid);

	if (!process) {
		process = xmemdup(&(struct probed){ { remove_probes } }, sizeof(*process));
		u64map__set_pointer(&probes->processes, pid, process);
	}
	sets &= ~process->sets;
	process->sets |= sets;
	probes->late += sets && is_running && !process->was_late;
	process->was_late |= sets && is_running;
	for (; sets; sets &= sets - 1) {
		int err =
			probe_set__place(probes->sets[__builtin_ctzll(sets)], pid, &process->links);

		if (err && err != -ESRCH && err != -ENOENT && !probes->error)
			probes->error = log_fail(err, "cannot place a probe in process %d: %s", pid,
						 strerror(-err));
	}
}

static uint64_t add_set(struct probes *probes, struct probe_set *set)
{
	if (set && probes->set_count == MAX_SETS)
		probe_set__free(MOVE(set));
	if (!set)
		return 0;
	probes->sets[probes->set_count] = set;
	return 1ULL << probes->set_count++;
}

/* The bit of the file's set, or 0. Opening and reading may block, so this takes the lock itself. */
static uint64_t allocator_in(struct probes *probes, const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status = { 0 };

	fstat(fd, &status);
	struct probe_set *set = probe_set__for_heap(probes->producer, fd);
	uint64_t key = wire_mix(status.st_dev, status.st_ino);
	LOCKED(&probes->lock);

	if (set && u64map__get(&probes->set_by_inode, key))
		probe_set__free(set);
	else if (set && probes->set_count < MAX_SETS)
		u64map__set(&probes->set_by_inode, key, add_set(probes, set));
	else
		add_set(probes, set);
	return u64map__get(&probes->set_by_inode, key);
}

static void run_placing(struct job *job, bool cancelled)
{
	AUTO(free) struct placing *placing = container_of(job, struct placing, job);
	struct probes *probes = placing->probes;
	AUTO(free)
	char *path = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, placing->pid,
			       placing->start, placing->end);

	if (cancelled)
		return;
	uint64_t found = placing->end ? allocator_in(probes, path) : 0;
	LOCKED(&probes->lock);

	if (placing->is_new)
		forget(probes, placing->pid);
	found &= ~probes->wanted;
	probes->wanted |= found;
	place(probes, placing->pid, probes->wanted, placing->is_running);
	/* The file is looked into only once, but others may have mapped it meanwhile. */
	u64map_for_each(entry, &probes->processes)
		if (found)
			place(probes, (int32_t)entry->key, found, placing->is_running);
}

void probes__note(struct probes *probes, const struct wire_header *header)
{
	const struct wire_mmap *mmap = (const void *)header;
	bool is_found = header->flags & WIRE_FOUND;
	struct placing placing = { { run_placing }, probes, header->pid, .is_running = !is_found };

	if (header->pid == WIRE_PID_OUTSIDE ||
	    producer__settings(probes->producer)->filter == WIRE_FILTER_NONE)
		return;
	if (header->kind == WIRE_MMAP && probes->options->alloc_gap &&
	    !(header->flags & (WIRE_ANONYMOUS | WIRE_SPECIAL)) &&
	    !u64map__get(&probes->files, wire_file_id__key(&mmap->file))) {
		u64map__set(&probes->files, wire_file_id__key(&mmap->file), true);
		placing.start = mmap->vma_start;
		placing.end = mmap->vma_end;
	} else if (header->kind == WIRE_FORK && (is_found || header->pid == header->tid)) {
		placing.is_new = !is_found;
	} else if (header->kind != WIRE_EXEC) {
		return;
	}
	pool__submit(probes->placing, &((struct placing *)xmemdup(&placing, sizeof(placing)))->job);
}

int probes__settle(struct probes *probes)
{
	while (!pool__is_settled(probes->placing, PATIENCE_NS)) {
		pool__tend(probes->placing);
		usleep(1000);
	}
	LOCKED(&probes->lock);

	return probes->error;
}

uint64_t probes__tend(struct probes *probes)
{
	VEC(int32_t) gone = { 0 };

	pool__tend(probes->placing);
	LOCKED(&probes->lock);
	uint64_t late = probes->late;

	u64map_for_each(entry, &probes->processes)
		if ((int32_t)entry->key != EVERY_PROCESS && kill((int32_t)entry->key, 0) &&
		    errno == ESRCH)
			vec_push(&gone, (int32_t)entry->key);
	vec_for_each(pid, &gone)
		forget(probes, *pid);
	vec_free(&gone);
	probes->late = 0;
	return late;
}

static uint64_t usual_allocators(struct probes *probes)
{
	AUTO(free) char *program = NULL;
	uint64_t sets = command__find(probes->options->target.command, &program)
				? 0
				: allocator_in(probes, program);
	glob_t found;

	if (glob(USUAL_ALLOCATORS, GLOB_BRACE, NULL, &found))
		return sets;
	for (size_t i = 0; i < found.gl_pathc; i++)
		sets |= allocator_in(probes, found.gl_pathv[i]);
	globfree(&found);
	return sets;
}

static int place_first(struct probes *probes)
{
	const struct capture_options *options = probes->options;
	int32_t child = options->target.held_child;

	for (uint32_t i = 0; i < options->event_count; i++) {
		if (producer__settings(probes->producer)->events[i].kind != WIRE_COUNTER_PROBE)
			continue;
		uint64_t set = add_set(
			probes, probe_set__for_event(probes->producer, &options->events[i], i));

		if (!set)
			return -ENOENT;
		probes->wanted |= set;
	}
	uint64_t sets =
		probes->wanted | (child && options->alloc_gap ? usual_allocators(probes) : 0);

	if (child || producer__settings(probes->producer)->filter == WIRE_FILTER_NONE)
		place(probes, child ?: EVERY_PROCESS, sets, false);
	return probes->error;
}

int probes__new(const struct capture_options *options, const struct producer *producer,
		struct probes **out)
{
	*out = xmemdup(&(struct probes){ options, producer, pool__new(), pool__new() },
		       sizeof(**out));
	return place_first(*out);
}

bool probes__free(struct probes *probes)
{
	if (!probes)
		return true;
	if (!pool__free(probes->placing))
		return false;
	u64map_for_each(entry, &probes->processes)
		remove_probes(&((struct probed *)entry->pointer)->job, true);
	pool__free(probes->removing);
	for (size_t i = 0; i < probes->set_count; i++)
		probe_set__free(probes->sets[i]);
	u64map__clear(&probes->processes);
	u64map__clear(&probes->set_by_inode);
	u64map__clear(&probes->files);
	free(probes);
	return true;
}
