#include "jit/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "system/io.h"
#include "system/procfs.h"

#define STAT_FIELDS_BEFORE_START 20 /* after the name */
#define MAX_STATUS (1 * MIB) /* a process may be in 65,536 groups */
#define MAX_DESCRIPTORS 4096

static uint64_t clock_ns(int (*ask)(clockid_t, struct timespec *), clockid_t clock)
{
	struct timespec time = { 0 };

	ask(clock, &time);
	return time.tv_sec * NS_PER_SEC + time.tv_nsec;
}

static bool read_text_at(int folder, const char *name, char *text, size_t size)
{
	long got = read_bytes_at(folder, name, text, size - 1);

	text[got > 0 ? got : 0] = 0;
	return got > 0;
}

static const char *field_of(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? at + strlen(key) : "";
}

static bool read_ids(struct jit_process *process, int32_t pid)
{
	AUTO(free) char *status = xmalloc(MAX_STATUS);
	uint32_t *uids = process->uids;

	if (!read_text_at(process->proc_fd, "status", status, MAX_STATUS) ||
	    strtol(field_of(status, "\nTgid:"), NULL, 10) != pid)
		return false;
	process->own_pid = pid;
	for (char *at = (char *)field_of(status, "\nNStgid:"); *at == '\t';)
		process->own_pid = (int32_t)strtol(at + 1, &at, 10);
	if (sscanf(field_of(status, "\nUid:"), "%u %u %u %u", &uids[0], &uids[1], &uids[2],
		   &uids[3]) != 4)
		return false;
	/* A server makes its map as root, and then drops its rights. */
	read_text_at(process->proc_fd, "uid_map", status, MAX_STATUS);
	if (sscanf(status, " 0 %u", &uids[4]) != 1)
		uids[4] = uids[0];
	return true;
}

/* False if the process is younger than the sighting: the pid has been given to another. */
static bool read_birth(struct jit_process *process, const struct sighting *sighting)
{
	char name[32], stat[1024];

	snprintf(name, sizeof(name), "task/%d/stat", sighting->pid);
	const char *at = read_text_at(process->proc_fd, name, stat, sizeof(stat))
				 ? strrchr(stat, ')')
				 : NULL;

	for (int i = 0; at && i < STAT_FIELDS_BEFORE_START; i++)
		at = strchr(at + 1, ' ');
	if (!at)
		return false;
	uint64_t now = monotonic_ns(), real_now = realtime_ns();
	uint64_t age_ns = clock_ns(clock_gettime, CLOCK_BOOTTIME) -
			  strtoull(at, NULL, 10) * (NS_PER_SEC / sysconf(_SC_CLK_TCK));

	if (sighting->exec_ns)
		age_ns = min_u64(age_ns, now - sighting->exec_ns);
	process->born_ns = now - min_u64(age_ns, now);
	/* Files are stamped by a clock that lags by up to two ticks, and a late one's delay. */
	process->born_realtime_ns =
		real_now - age_ns - 3 * clock_ns(clock_getres, CLOCK_REALTIME_COARSE);
	return process->born_ns <= sighting->time_ns;
}

bool jit_process__open(struct jit_process *process, const struct sighting *sighting)
{
	/* The thread may have gone, and so may the leader. */
	const int32_t tasks[] = { sighting->pid, sighting->tid };

	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		char path[32];

		snprintf(path, sizeof(path), "/proc/%d", tasks[i]);
		process->proc_fd = open(path, O_PATH | O_CLOEXEC);
		process->root_fd = openat(process->proc_fd, "root", O_PATH | O_CLOEXEC);
		if (process->root_fd >= 0 && read_ids(process, sighting->pid) &&
		    read_birth(process, sighting))
			return true;
		jit_process__close(process);
	}
	return false;
}

void jit_process__close(struct jit_process *process)
{
	close_auto(&process->proc_fd);
	close_auto(&process->root_fd);
	process->proc_fd = process->root_fd = -1;
}

static uint64_t stamp_ns(struct statx_timestamp stamp)
{
	return stamp.tv_sec < 0 ? 0 : stamp.tv_sec * NS_PER_SEC + stamp.tv_nsec;
}

/* Whether the process has the file open, and not for appending: then it has written all of it. */
static bool writes_from_start(const struct jit_process *process, const struct statx *file)
{
	int fd = openat(process->proc_fd, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	struct dirent *entry;
	bool found = false;

	for (int i = 0; folder && !found && i < MAX_DESCRIPTORS && (entry = readdir(folder)); i++) {
		char name[sizeof(entry->d_name) + 8], text[128];
		struct statx info;

		if (statx(fd, entry->d_name, AT_STATX_DONT_SYNC, STATX_INO, &info) ||
		    info.stx_ino != file->stx_ino || info.stx_dev_major != file->stx_dev_major ||
		    info.stx_dev_minor != file->stx_dev_minor)
			continue;
		snprintf(name, sizeof(name), "fdinfo/%s", entry->d_name);
		read_text_at(process->proc_fd, name, text, sizeof(text));
		long flags = strtol(field_of(text, "\nflags:"), NULL, 8);

		found = (flags & O_ACCMODE) != O_RDONLY && !(flags & O_APPEND);
	}
	if (folder)
		closedir(folder);
	return found;
}

/* If the clock has been set since, only the open file shows that it is the process's. */
static bool is_fit(const struct jit_process *process, const struct statx *info)
{
	bool is_own = false;

	for (size_t i = 0; i < ARRAY_SIZE(process->uids); i++)
		is_own |= info->stx_uid == process->uids[i];
	return is_own && S_ISREG(info->stx_mode) &&
	       (stamp_ns(info->stx_mtime) >= process->born_realtime_ns ||
		writes_from_start(process, info));
}

/* Takes over `handle`, which may be negative. */
static bool adopt(const struct jit_process *process, int handle, struct code_log *log,
		  struct statx *info)
{
	AUTO(close) int owned = handle;

	if (owned < 0 || statx(owned, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, info) ||
	    !is_fit(process, info))
		return false;
	int fd = reopen_regular(owned);

	if (fd < 0)
		return false;
	close_auto(&log->fd);
	code_log__restart(log);
	log->fd = fd;
	log->pid = process->own_pid;
	log->born_ns = process->born_ns;
	return true;
}

void jit_process__open_perf_map(const struct jit_process *process, struct code_log *log)
{
	int root = process->root_fd;
	struct statx info;
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", process->own_pid);
	if (root < 0 || !adopt(process, open_handle(root, path, NO_FINAL_LINK), log, &info))
		return;
	/* Python appends to what an earlier process left, and nothing marks where that ends. */
	if ((info.stx_mask & STATX_BTIME) && stamp_ns(info.stx_btime) < process->born_realtime_ns &&
	    info.stx_size && !writes_from_start(process, &info)) {
		log->offset = info.stx_size - 1;
		log->parser.in_long_line = true;
	}
}

void jit_process__open_jitdump(const struct jit_process *process, uint64_t start, uint64_t end,
			       struct code_log *log)
{
	struct statx info;
	char name[64];

	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, start, end);
	adopt(process, openat(process->proc_fd, name, O_PATH | O_CLOEXEC), log, &info);
}
