#include "system/container_files.h"

#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/container_config.h"
#include "system/io.h"

/* Of a folder: those that stand for a runtime's namespaces or storage drivers, and the kubelet's.
 */
#define MAX_SUBFOLDERS 64
#define MAX_LOG_ENTRIES 100000
#define MAX_PASSWD_SIZE (16 * MIB)

struct search {
	int root;
	const struct container_path *where;
	struct container_names *names;
};

int container_files__open_root(void)
{
	int root = open("/proc/1/root", O_PATH | O_DIRECTORY | O_CLOEXEC);

	return root >= 0 ? root : open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* A user's container is named only from that user's own files. The caller frees the result. */
static char *read_file(const struct search *search, const char *path, size_t *size)
{
	AUTO(close) int fd = open_regular(search->root, path);
	struct stat info;

	if (fd < 0 || fstat(fd, &info) || (uint64_t)info.st_size > CONTAINER_CONFIG_MAX_SIZE ||
	    (search->where->user && info.st_uid != search->where->user))
		return NULL;
	AUTO(free) char *text = xmalloc(info.st_size + 1);

	*size = info.st_size;
	return read(fd, text, *size) == info.st_size ? MOVE(text) : NULL;
}

static bool try_file(const struct search *search, enum container_config kind, const char *folder,
		     const char *subfolder, const char *file)
{
	AUTO(free) char *path = xasprintf("%s/%s/%s", folder, subfolder, file);
	size_t size;
	AUTO(free) char *text = read_file(search, path, &size);

	return text && container_config__read(kind, text, size, search->where, search->names);
}

/* Tries the file in each subfolder whose name holds `word`. */
static bool try_subfolders(const struct search *search, enum container_config kind,
			   const char *folder, const char *word, const char *file)
{
	AUTO(closedir) DIR *list = list_folder(search->root, folder);
	const struct dirent *entry;

	for (size_t i = 0; list && i < MAX_SUBFOLDERS && (entry = readdir(list)); i++)
		if (entry->d_name[0] != '.' && strstr(entry->d_name, word) &&
		    try_file(search, kind, folder, entry->d_name, file))
			return true;
	return false;
}

static bool try_containerd(const struct search *search)
{
	static const char *const states[] = { "/run/containerd", "/run/k3s/containerd",
					      "/run/k0s/containerd",
					      "/var/snap/microk8s/common/run/containerd" };
	AUTO(free) char *file = xasprintf("%s/config.json", search->where->id);

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		AUTO(free) char *tasks = xasprintf("%s/io.containerd.runtime.v2.task", states[i]);

		if (try_subfolders(search, CONFIG_CONTAINERD, tasks, "", file))
			return true;
	}
	return false;
}

static bool try_crio(const struct search *search)
{
	AUTO(free) char *file = xasprintf("%s/userdata/config.json", search->where->id);

	return try_subfolders(search, CONFIG_CRIO, "/run/containers/storage", "-containers", file);
}

static bool try_podman_storage(const struct search *search, const char *storage)
{
	return try_subfolders(search, CONFIG_PODMAN, storage, "-containers", "containers.json") ||
	       try_subfolders(search, CONFIG_PODMAN, storage, "-containers",
			      "volatile-containers.json");
}

/* With userns-remap, all is in a subfolder `UID.GID`. */
static bool try_docker_root(const struct search *search, const char *data_root)
{
	AUTO(free) char *file = xasprintf("containers/%s/config.v2.json", search->where->id);

	return try_file(search, CONFIG_DOCKER, data_root, ".", file) ||
	       try_subfolders(search, CONFIG_DOCKER, data_root, ".", file);
}

static bool try_docker(const struct search *search, const char *settings, const char *usual_root)
{
	size_t size;
	AUTO(free) char *text = read_file(search, settings, &size);
	AUTO(free) char *data_root = text ? container_config__docker_root(text, size) : NULL;

	return try_docker_root(search, data_root ?: usual_root);
}

static bool try_system_runtimes(const struct search *search)
{
	const char *runtime = search->where->runtime;

	if (!strcmp(runtime, "podman"))
		return try_podman_storage(search, "/var/lib/containers/storage") ||
		       try_podman_storage(search, "/run/containers/storage");
	if (!strcmp(runtime, "crio"))
		return try_crio(search);
	return (strcmp(runtime, "docker") && try_containerd(search)) ||
	       try_docker(search, "/etc/docker/daemon.json", "/var/lib/docker") ||
	       try_docker_root(search, "/var/snap/docker/common/var-lib-docker");
}

static char *home_of(int root, uint32_t user)
{
	AUTO(close) int fd = open_regular(root, "/etc/passwd");
	AUTO(fclose)
	FILE *file = fd >= 0 && file_size(fd) <= MAX_PASSWD_SIZE ? fdopen(fd, "r") : NULL;
	struct passwd entry, *found;
	char buffer[4096];

	if (!file)
		return NULL;
	move_fd(&fd);
	while (!fgetpwent_r(file, &entry, buffer, sizeof(buffer), &found))
		if (entry.pw_uid == user)
			return xstrdup(entry.pw_dir);
	return NULL;
}

static bool try_user_runtimes(const struct search *search)
{
	AUTO(free) char *home = home_of(search->root, search->where->user);

	if (!home)
		return false;
	AUTO(free) char *storage = xasprintf("%s/.local/share/containers/storage", home);
	AUTO(free) char *settings = xasprintf("%s/.config/docker/daemon.json", home);
	AUTO(free) char *data_root = xasprintf("%s/.local/share/docker", home);

	return strcmp(search->where->runtime, "podman") ? try_docker(search, settings, data_root)
							: try_podman_storage(search, storage);
}

static bool try_logs(const struct search *search, const char *folder,
		     bool (*read_entry)(const char *, const struct container_path *,
					struct container_names *))
{
	AUTO(closedir) DIR *list = list_folder(search->root, folder);
	const struct dirent *entry;

	for (size_t i = 0; list && i < MAX_LOG_ENTRIES && (entry = readdir(list)); i++)
		if (read_entry(entry->d_name, search->where, search->names))
			return true;
	return false;
}

/* A runtime writes its file before the container starts, and the kubelet its link afterwards. */
bool container_files__read(int root, const struct container_path *where,
			   struct container_names *names)
{
	const struct search search = { root, where, names };

	*names = (struct container_names){ 0 };
	if (*where->id && (where->user ? try_user_runtimes(&search) : try_system_runtimes(&search)))
		return true;
	if (!*where->pod_uid)
		return !*where->id;
	if (*where->id && try_logs(&search, "/var/log/containers", container_config__read_log_link))
		return true;
	return try_logs(&search, "/var/log/pods", container_config__read_log_folder) && !*where->id;
}
