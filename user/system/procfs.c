#include "system/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"

long read_bytes_at(int dir, const char *path, void *bytes, size_t size)
{
	AUTO(close) int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	size_t total = 0;

	if (fd < 0)
		return -errno;
	while (total < size) {
		ssize_t got = read(fd, (char *)bytes + total, size - total);

		if (got < 0)
			return -errno;
		if (!got)
			break;
		total += got;
	}
	return total;
}

int read_text(const char *path, char *text, size_t size)
{
	long length = read_bytes_at(AT_FDCWD, path, text, size - 1);

	text[length > 0 ? length - (text[length - 1] == '\n') : 0] = '\0';
	return length < 0 ? length : 0;
}

long read_number(const char *path, long fallback)
{
	char text[32];

	return read_text(path, text, sizeof(text)) ? fallback : strtol(text, NULL, 10);
}

int procfs__list_ids(const char *folder, struct idlist *ids)
{
	DIR *dir = opendir(folder);
	uint64_t id;

	if (!dir)
		return -errno;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		if (!parse_u64(entry->d_name, &id))
			vec_push(ids, id);
	}
	closedir(dir);
	idlist__sort(ids);
	return 0;
}

int procfs__open_task(int32_t pid, int32_t tid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d", pid, tid);
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* The first number after `label`, which begins with a newline, near the start of `status`. */
static int64_t status_number(int32_t tid, const char *label)
{
	char path[64], status[512];

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	int err = read_text(path, status, sizeof(status));
	/* The name, on the first line, has its newlines escaped. */
	const char *field = strstr(status, label);

	if (err)
		return err;
	return field ? strtoll(field + strlen(label), NULL, 10) : -EINVAL;
}

int procfs__pid_of(int32_t tid)
{
	return (int)status_number(tid, "\nTgid:");
}

int procfs__parent_of(int32_t pid)
{
	return (int)status_number(pid, "\nPPid:");
}

int64_t procfs__uid_of(int32_t pid)
{
	return status_number(pid, "\nUid:");
}

bool procfs__is_ours(void)
{
	char status[8192];

	if (read_text("/proc/self/status", status, sizeof(status)))
		return false;
	/* One id for each namespace from /proc's down to ours. */
	const char *field = strstr(status, "\nNSpid:\t");

	if (!field)
		return true;
	field += strlen("\nNSpid:\t");
	return field[strspn(field, "0123456789")] == '\n';
}

FILE *procfs__open_maps(int task)
{
	int fd = openat(task, "maps", O_RDONLY | O_CLOEXEC);

	return fd < 0 ? NULL : fdopen(fd, "r");
}

bool procfs__parse_code_range(const char *line, uint64_t *start, uint64_t *end)
{
	char *at;

	*start = strtoull(line, &at, 16);
	if (*at != '-')
		return false;
	*end = strtoull(at + 1, &at, 16);
	return *start < *end && strnlen(at, 5) == 5 && at[0] == ' ' && at[3] == 'x';
}

int sysfs__cpus(const char *which, struct idlist *cpus)
{
	char path[64], text[32768];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/%s", which);
	return read_text(path, text, sizeof(text)) ?: idlist__parse(cpus, text, MAX_CPU);
}

int64_t procfs__clock_offset_ns(void)
{
	char text[128], *rest;

	if (read_text("/proc/self/timens_offsets", text, sizeof(text)))
		return 0;
	int64_t seconds = strtoll(text + strcspn(text, " "), &rest, 10);

	return seconds * (int64_t)NS_PER_SEC + strtoll(rest, NULL, 10);
}
