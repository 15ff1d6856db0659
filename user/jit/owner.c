#include "jit/owner.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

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

static bool read_ids(struct owner *owner, int32_t pid)
{
	AUTO(free) char *status = xmalloc(MAX_STATUS);
	uint32_t *uids = owner->uids;

	if (!read_text_at(owner->proc_fd, "status", status, MAX_STATUS) ||
	    strtol(field_of(status, "\nTgid:"), NULL, 10) != pid)
		return false;
	owner->own_pid = pid;
	for (char *at = (char *)field_of(status, "\nNStgid:"); *at == '\t';)
		owner->own_pid = (int32_t)strtol(at + 1, &at, 10);
	return sscanf(field_of(status, "\nUid:"), "%u %u %u %u", &uids[0], &uids[1], &uids[2],
		      &uids[3]) == 4;
}

/* False if the process is younger than the sighting: the pid has been given to another. */
static bool read_birth(struct owner *owner, const struct sighting *sighting)
{
	char name[32], stat[1024];

	snprintf(name, sizeof(name), "task/%d/stat", sighting->pid);
	const char *at =
		read_text_at(owner->proc_fd, name, stat, sizeof(stat)) ? strrchr(stat, ')') : NULL;

	for (int i = 0; at && i < STAT_FIELDS_BEFORE_START; i++)
		at = strchr(at + 1, ' ');
	if (!at)
		return false;
	uint64_t now = monotonic_ns(), real_now = realtime_ns();
	uint64_t age_ns = clock_ns(clock_gettime, CLOCK_BOOTTIME) -
			  strtoull(at, NULL, 10) * (NS_PER_SEC / sysconf(_SC_CLK_TCK));

	if (sighting->exec_ns)
		age_ns = min_u64(age_ns, now - sighting->exec_ns);
	owner->born_ns = now - min_u64(age_ns, now);
	/* Files are stamped by a clock that lags by up to a tick. */
	owner->born_realtime_ns = real_now - age_ns - clock_ns(clock_getres, CLOCK_REALTIME_COARSE);
	return owner->born_ns <= sighting->time_ns;
}

bool owner__open(struct owner *owner, const struct sighting *sighting)
{
	/* The thread may have gone, and so may the leader. */
	const int32_t tasks[] = { sighting->pid, sighting->tid };

	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		char path[32];

		snprintf(path, sizeof(path), "/proc/%d", tasks[i]);
		owner->proc_fd = open(path, O_PATH | O_CLOEXEC);
		if (owner->proc_fd >= 0 && readlinkat(owner->proc_fd, "root", path, 1) > 0 &&
		    read_ids(owner, sighting->pid) && read_birth(owner, sighting))
			return true;
		owner__close(owner);
	}
	return false;
}

void owner__close(struct owner *owner)
{
	close_auto(&owner->proc_fd);
	owner->proc_fd = -1;
}

static uint64_t stamp_ns(struct statx_timestamp stamp)
{
	return stamp.tv_sec < 0 ? 0 : stamp.tv_sec * NS_PER_SEC + stamp.tv_nsec;
}

static bool is_fit(const struct owner *owner, const struct statx *info)
{
	bool is_own = false;

	for (size_t i = 0; i < ARRAY_SIZE(owner->uids); i++)
		is_own |= info->stx_uid == owner->uids[i];
	return is_own && S_ISREG(info->stx_mode) &&
	       stamp_ns(info->stx_mtime) >= owner->born_realtime_ns;
}

/* Whether the process has the file open, and not for appending: then it has written all of it. */
static bool writes_from_start(const struct owner *owner, const struct statx *file)
{
	int fd = openat(owner->proc_fd, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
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
		read_text_at(owner->proc_fd, name, text, sizeof(text));
		long flags = strtol(field_of(text, "\nflags:"), NULL, 8);

		found = (flags & O_ACCMODE) != O_RDONLY && !(flags & O_APPEND);
	}
	if (folder)
		closedir(folder);
	return found;
}

/* Takes over `handle`, which cannot read: opening a FIFO or a device in earnest has effects. */
static bool adopt(const struct owner *owner, int handle, struct code_log *log, struct statx *info)
{
	AUTO(close) int owned = handle;
	char link[32];

	if (owned < 0 || statx(owned, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, info) ||
	    !is_fit(owner, info))
		return false;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", owned);
	int fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC); /* the owner may hold a lease */

	if (fd < 0)
		return false;
	close_auto(&log->fd);
	code_log__restart(log);
	log->fd = fd;
	log->pid = owner->own_pid;
	log->born_ns = owner->born_ns;
	return true;
}

void owner__open_perf_map(const struct owner *owner, struct code_log *log)
{
	AUTO(close) int root = openat(owner->proc_fd, "root", O_PATH | O_CLOEXEC);
	struct open_how how = { .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	struct statx info;
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", owner->own_pid);
	if (root < 0 ||
	    !adopt(owner, (int)syscall(SYS_openat2, root, path, &how, sizeof(how)), log, &info))
		return;
	/* Python appends to what an earlier process left, and nothing marks where that ends. */
	if ((info.stx_mask & STATX_BTIME) && stamp_ns(info.stx_btime) < owner->born_realtime_ns &&
	    info.stx_size && !writes_from_start(owner, &info)) {
		log->offset = info.stx_size - 1;
		log->parser.in_long_line = true;
	}
}

void owner__open_jitdump(const struct owner *owner, uint64_t start, uint64_t end,
			 struct code_log *log)
{
	struct statx info;
	char name[64];

	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, start, end);
	adopt(owner, openat(owner->proc_fd, name, O_PATH | O_CLOEXEC), log, &info);
}
