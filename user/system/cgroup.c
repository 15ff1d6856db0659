#include "system/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/log.h"
#include "base/u64map.h"

#define MAX_KNOWN_PATHS 4096
#define FILEID_KERNFS 0xfe
#define SHORT_CONTAINER_ID 12

struct cgroups {
	char *mount;
	int mount_fd;
	struct u64map paths;
};

struct cgroups *cgroups__new(void)
{
	struct cgroups *cgroups = xcalloc(1, sizeof(*cgroups));
	AUTO(fclose) FILE *mounts = fopen("/proc/self/mounts", "re");
	struct mntent entry;
	char buffer[8192];

	cgroups->mount_fd = -1;
	while (mounts && !cgroups->mount && getmntent_r(mounts, &entry, buffer, sizeof(buffer))) {
		if (strcmp(entry.mnt_type, "cgroup2"))
			continue;
		cgroups->mount = xstrdup(entry.mnt_dir);
		cgroups->mount_fd = open(entry.mnt_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	return cgroups;
}

static void forget_paths(struct cgroups *cgroups)
{
	u64map_for_each(entry, &cgroups->paths)
		free(entry->pointer);
	u64map__clear(&cgroups->paths);
}

void cgroups__free(struct cgroups *cgroups)
{
	if (!cgroups)
		return;
	forget_paths(cgroups);
	close_auto(&cgroups->mount_fd);
	free(cgroups->mount);
	free(cgroups);
}

const char *cgroups__mount(const struct cgroups *cgroups)
{
	return cgroups->mount;
}

/* A cgroup's id is also its file handle. */
static char *look_up_path(const struct cgroups *cgroups, uint64_t id)
{
	AUTO(free) struct file_handle *handle = xmalloc(sizeof(*handle) + sizeof(id));
	char link[64], path[PATH_MAX] = "";

	handle->handle_bytes = sizeof(id);
	handle->handle_type = FILEID_KERNFS;
	memcpy(handle->f_handle, &id, sizeof(id));
	AUTO(close) int fd = open_by_handle_at(cgroups->mount_fd, handle, O_PATH | O_CLOEXEC);
	size_t prefix = strlen(cgroups->mount);

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (fd < 0 || readlink(link, path, sizeof(path) - 1) < 0 ||
	    strncmp(path, cgroups->mount, prefix))
		return xstrdup("");
	return xstrdup(path[prefix] ? path + prefix : "/");
}

const char *cgroups__path(struct cgroups *cgroups, uint64_t id)
{
	if (cgroups->mount_fd < 0)
		return "";
	char *path = u64map__get_pointer(&cgroups->paths, id);

	if (!path) {
		if (cgroups->paths.count >= MAX_KNOWN_PATHS)
			forget_paths(cgroups);
		path = look_up_path(cgroups, id);
		u64map__set_pointer(&cgroups->paths, id, path);
	}
	return path;
}

static void for_each_group(const char *top, void (*visit)(const FTSENT *group, void *context),
			   void *context)
{
	char *tops[] = { (char *)top, NULL };
	FTS *walk = fts_open(tops, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_D)
			visit(entry, context);
	}
	fts_close(walk);
}

struct search {
	const char *name;
	char *found, *rival;
};

static void match_group(const FTSENT *group, void *context)
{
	struct search *search = context;
	size_t length = strlen(search->name);
	bool is_id = length >= SHORT_CONTAINER_ID &&
		     !search->name[strspn(search->name, "0123456789abcdef")];
	bool is_unit = !strncmp(group->fts_name, search->name, length) &&
		       (!group->fts_name[length] || !strcmp(group->fts_name + length, ".service"));
	char **slot = search->found ? &search->rival : &search->found;

	if (!*slot && (is_unit || (is_id && strstr(group->fts_name, search->name))))
		*slot = xstrdup(group->fts_path);
}

static bool is_group(const char *folder)
{
	AUTO(free) char *itself = xasprintf("%s/.", folder);
	struct statfs info;

	return !statfs(itself, &info) && info.f_type == CGROUP2_SUPER_MAGIC;
}

int cgroups__find(const struct cgroups *cgroups, const char *name, char **folder)
{
	if (!cgroups->mount)
		return log_fail(
			-ENOENT,
			"-G needs cgroup v2, which is not mounted; mount it with `mount -t cgroup2 none FOLDER`");
	AUTO(free) char *inside = xasprintf("%s/%s", cgroups->mount, name + (*name == '/'));
	struct search search = { .name = name };

	if (is_group(inside) || is_group(name)) {
		*folder = is_group(inside) ? MOVE(inside) : xstrdup(name);
		return 0;
	}
	for_each_group(cgroups->mount, match_group, &search);
	AUTO(free) char *found = search.found;
	AUTO(free) char *rival = search.rival;

	if (!found)
		return log_fail(
			-ENOENT,
			"no cgroup '%s' under %s; /proc/PID/cgroup shows a process's, on the line that starts with 0::",
			name, cgroups->mount);
	if (rival)
		return log_fail(-EINVAL, "'%s' could be %s or %s; give the whole path", name, found,
				rival);
	*folder = MOVE(found);
	return 0;
}

static void add_pids(const FTSENT *group, void *context)
{
	AUTO(free) char *path = xasprintf("%s/cgroup.procs", group->fts_path);
	AUTO(fclose) FILE *file = fopen(path, "re");
	struct idlist *pids = context;
	char line[32];

	while (file && fgets(line, sizeof(line), file)) {
		uint32_t pid = strtoul(line, NULL, 10);

		/* 0 stands for a process outside our pid namespace. */
		if (pid)
			vec_push(pids, pid);
	}
}

void cgroup__list_pids(const char *folder, struct idlist *pids)
{
	for_each_group(folder, add_pids, pids);
	idlist__sort(pids);
}
