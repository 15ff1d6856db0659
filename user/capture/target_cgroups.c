#include "capture/target_cgroups.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "system/container_names.h"

#define NAMES_PATIENCE_NS (3 * NS_PER_SEC)
#define SEARCH_INTERVAL_MS 2000 /* for names that come after their cgroup */
#define RESTING_FACTOR 10 /* after a search, it rests so many times as long */

struct slot {
	char *folder;
	ino_t id; /* a path may be used again */
};

struct target_cgroups {
	const char *name;
	struct cgroups *cgroups; /* the watcher's own; NULL if there is nothing to watch for */
	VEC(struct slot)
	slots; /* BPF stops at the first empty one, so they are only ever replaced */
	bool has_overflowed, is_watching;
	int map_fd, changes_fd, stop_fd;
	pthread_t watcher;
};

static ino_t id_of(const char *folder)
{
	struct stat info;

	return stat(folder, &info) ? 0 : info.st_ino;
}

static int put_slot(const struct target_cgroups *targets, uint32_t index)
{
	AUTO(close)
	int fd = open(targets->slots.items[index].folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 || bpf_map_update_elem(targets->map_fd, &index, &fd, BPF_ANY) ? -errno : 0;
}

static size_t free_slot(const struct target_cgroups *targets)
{
	const struct slot *slots = targets->slots.items;
	size_t index = 0;

	while (index < targets->slots.count && id_of(slots[index].folder) == slots[index].id)
		index++;
	return index;
}

static void add_folder(struct target_cgroups *targets, const char *folder)
{
	ino_t id = id_of(folder);

	vec_for_each(slot, &targets->slots)
		if (slot->id == id)
			return;
	size_t index = free_slot(targets);

	if (index == MAX_TARGET_CGROUPS) {
		if (!targets->has_overflowed && targets->map_fd >= 0)
			log_warning("'%s' now names over %d cgroups; the newest are not recorded",
				    targets->name, MAX_TARGET_CGROUPS);
		targets->has_overflowed = true;
		return;
	}
	vec_extend(&targets->slots, index + 1);
	free(targets->slots.items[index].folder);
	targets->slots.items[index] = (struct slot){ xstrdup(folder), id };
	/* If it has gone already, the slot is free again. */
	if (targets->map_fd >= 0 && put_slot(targets, index))
		targets->slots.items[index].id = -1;
}

static bool visit(const char *folder, uint64_t id, void *context)
{
	struct target_cgroups *targets = context;
	size_t mount_length = strlen(cgroups__mount(targets->cgroups));
	struct container_path where = container_path__parse(folder + mount_length);
	struct container_names names =
		container_names__unpack(cgroups__container(targets->cgroups, id));
	AUTO(free) char *label = container_path__label(&where);
	const char *name = targets->name;

	if (where.pod_length && (!strcmp(name, names.namespace) ||
				 container_names__match_pod(&names, where.pod_uid, name))) {
		AUTO(free) char *pod = xstrndup(folder, mount_length + where.pod_length);

		add_folder(targets, pod);
		return false;
	}
	if (!label)
		inotify_add_watch(targets->changes_fd, folder, IN_CREATE | IN_ONLYDIR);
	else if (!strcmp(name, label) || container_names__match(&names, where.pod_uid, name))
		add_folder(targets, folder);
	return !label;
}

static void search(struct target_cgroups *targets)
{
	char changes[4096];

	while (read(targets->changes_fd, changes, sizeof(changes)) > 0)
		;
	cgroup__walk(cgroups__mount(targets->cgroups), visit, targets);
}

static void *watch(void *context)
{
	struct target_cgroups *targets = context;
	struct pollfd fds[] = { { targets->stop_fd, POLLIN }, { targets->changes_fd, POLLIN } };

	while (poll(fds, ARRAY_SIZE(fds), SEARCH_INTERVAL_MS) >= 0 && !fds[0].revents) {
		uint64_t start_ns = thread_cpu_ns();

		search(targets);
		poll(fds, 1, RESTING_FACTOR * (thread_cpu_ns() - start_ns) / NS_PER_MS);
	}
	return NULL;
}

static int find_by_names(struct target_cgroups *targets)
{
	targets->cgroups = cgroups__new();
	cgroups__set_patience(targets->cgroups, NAMES_PATIENCE_NS);
	targets->changes_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	search(targets);
	if (targets->has_overflowed)
		return log_fail(-E2BIG,
				"'%s' names over %d cgroups; record with -a, and filter the report",
				targets->name, MAX_TARGET_CGROUPS);
	if (!targets->slots.count)
		return log_fail(
			-ENOENT,
			"no cgroup '%s' under %s, and no running container, pod or namespace of that name; /proc/PID/cgroup shows a process's, on the line that starts with 0::",
			targets->name, cgroups__mount(targets->cgroups));
	return 0;
}

int target_cgroups__find(const struct cgroups *cgroups, const char *name,
			 struct target_cgroups **out)
{
	AUTO(target_cgroups__free) struct target_cgroups *targets = xmalloc(sizeof(*targets));
	AUTO(free) char *folder = NULL;

	*targets = (struct target_cgroups){ name, .map_fd = -1, .changes_fd = -1, .stop_fd = -1 };
	int err = cgroups__search(cgroups, name, &folder);

	if (folder)
		add_folder(targets, folder);
	else if (!err)
		err = find_by_names(targets);
	if (!err)
		*out = MOVE(targets);
	return err;
}

int target_cgroups__install(struct target_cgroups *targets, int map_fd, struct idlist *pids)
{
	size_t kept = 0;
	int err = 0;

	targets->map_fd = fcntl(map_fd, F_DUPFD_CLOEXEC, 0);
	/* Of several, some may have gone since they were found. */
	vec_for_each(slot, &targets->slots) {
		targets->slots.items[kept] = *slot;
		err = put_slot(targets, kept);
		if (err)
			free(slot->folder);
		else
			cgroup__list_pids(targets->slots.items[kept++].folder, pids);
	}
	targets->slots.count = kept;
	if (!kept)
		return log_fail(err, "cannot record the cgroup '%s': %s", targets->name,
				strerror(-err));
	if (!targets->cgroups)
		return 0;
	targets->stop_fd = eventfd(0, EFD_CLOEXEC);
	err = targets->stop_fd < 0 ? -errno : thread_start(&targets->watcher, watch, targets);
	targets->is_watching = !err;
	return err ? log_fail(err, "cannot watch for new containers: %s", strerror(-err)) : 0;
}

void target_cgroups__free(struct target_cgroups *targets)
{
	if (!targets)
		return;
	if (targets->is_watching) {
		eventfd_write(targets->stop_fd, 1);
		pthread_join(targets->watcher, NULL);
	}
	vec_for_each(slot, &targets->slots)
		free(slot->folder);
	vec_free(&targets->slots);
	cgroups__free(targets->cgroups);
	close_auto(&targets->map_fd);
	close_auto(&targets->changes_fd);
	close_auto(&targets->stop_fd);
	free(targets);
}
