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
#include "system/container_lookup.h"
#include "system/container_path.h"

#define MAX_KNOWN_GROUPS 4096
#define FILEID_KERNFS 0xfe
/* The ring holds a second of samples, beside the recorder's queue. */
#define NAMES_PATIENCE_NS (400 * NS_PER_MS)

struct known_group {
	char *path;
	struct container_lookup *container;
	bool is_looked_up;
};

struct cgroups {
	char *mount;
	int mount_fd;
	struct u64map known;
	struct container_readers *readers;
};

struct cgroups *cgroups__new(void)
{
	struct cgroups *cgroups = xcalloc(1, sizeof(*cgroups));
	AUTO(fclose) FILE *mounts = fopen("/proc/self/mounts", "re");
	struct mntent entry;
	char buffer[8192];

	cgroups->mount_fd = -1;
	cgroups->readers = container_readers__new(NAMES_PATIENCE_NS);
	while (mounts && !cgroups->mount && getmntent_r(mounts, &entry, buffer, sizeof(buffer))) {
		if (strcmp(entry.mnt_type, "cgroup2"))
			continue;
		cgroups->mount = xstrdup(entry.mnt_dir);
		cgroups->mount_fd = open(entry.mnt_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	return cgroups;
}

void cgroups__set_patience(struct cgroups *cgroups, uint64_t patience_ns)
{
	container_readers__free(cgroups->readers);
	cgroups->readers = container_readers__new(patience_ns);
}

static void forget_groups(struct cgroups *cgroups)
{
	u64map_for_each(entry, &cgroups->known) {
		struct known_group *group = entry->pointer;

		container_lookup__free(group->container);
		free(group->path);
		free(group);
	}
	u64map__clear(&cgroups->known);
}

void cgroups__free(struct cgroups *cgroups)
{
	if (!cgroups)
		return;
	forget_groups(cgroups);
	container_readers__free(cgroups->readers);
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

static struct known_group *group_of(struct cgroups *cgroups, uint64_t id)
{
	struct known_group *group = u64map__get_pointer(&cgroups->known, id);

	if (group)
		return group;
	if (cgroups->known.count >= MAX_KNOWN_GROUPS)
		forget_groups(cgroups);
	group = xcalloc(1, sizeof(*group));
	group->path = cgroups->mount_fd < 0 ? xstrdup("") : look_up_path(cgroups, id);
	u64map__set_pointer(&cgroups->known, id, group);
	return group;
}

const char *cgroups__path(struct cgroups *cgroups, uint64_t id)
{
	return group_of(cgroups, id)->path;
}

const char *cgroups__container(struct cgroups *cgroups, uint64_t id)
{
	struct known_group *group = group_of(cgroups, id);

	if (!group->is_looked_up)
		group->container = container_lookup__start(cgroups->readers, group->path);
	group->is_looked_up = true;
	return group->container ? container_lookup__names(group->container) : "";
}

void cgroup__walk(const char *top, bool (*visit)(const char *folder, uint64_t id, void *context),
		  void *context)
{
	char *tops[] = { (char *)top, NULL };
	FTS *walk = fts_open(tops, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	if (!walk)
		return;
	for (FTSENT *entry; (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_D && !visit(entry->fts_path, entry->fts_ino, context))
			fts_set(walk, entry, FTS_SKIP);
	}
	fts_close(walk);
}

struct search {
	const char *name;
	char *found, *rival;
};

/* A container's monitor, conmon, has a group of its own with the same id in its name. */
static bool match_group(const char *folder, uint64_t id, void *context)
{
	struct search *search = context;
	const char *name = strrchr(folder, '/') + 1;
	size_t length = strlen(search->name);
	bool is_id = length >= CONTAINER_SHORT_ID_LENGTH &&
		     !search->name[strspn(search->name, "0123456789abcdef")];
	bool is_unit = !strncmp(name, search->name, length) &&
		       (!name[length] || !strcmp(name + length, ".service"));
	char **slot = search->found ? &search->rival : &search->found;

	if (!*slot &&
	    (is_unit || (is_id && strstr(name, search->name) && !strstr(name, "-conmon-"))))
		*slot = xstrdup(folder);
	return true;
}

static bool is_group(const char *folder)
{
	AUTO(free) char *itself = xasprintf("%s/.", folder);
	struct statfs info;

	return !statfs(itself, &info) && info.f_type == CGROUP2_SUPER_MAGIC;
}

int cgroups__search(const struct cgroups *cgroups, const char *name, char **folder)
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
	cgroup__walk(cgroups->mount, match_group, &search);
	AUTO(free) char *found = search.found;
	AUTO(free) char *rival = search.rival;

	if (rival)
		return log_fail(-EINVAL, "'%s' could be %s or %s; give the whole path", name, found,
				rival);
	*folder = MOVE(found);
	return 0;
}

static bool add_pids(const char *folder, uint64_t id, void *context)
{
	AUTO(free) char *path = xasprintf("%s/cgroup.procs", folder);
	AUTO(fclose) FILE *file = fopen(path, "re");
	struct idlist *pids = context;
	char line[32];

	while (file && fgets(line, sizeof(line), file)) {
		uint32_t pid = strtoul(line, NULL, 10);

		/* 0 stands for a process outside our pid namespace. */
		if (pid)
			vec_push(pids, pid);
	}
	return true;
}

void cgroup__list_pids(const char *folder, struct idlist *pids)
{
	cgroup__walk(folder, add_pids, pids);
	idlist__sort(pids);
}
