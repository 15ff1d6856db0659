#include "store/search_paths.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "object/elf_file.h"
#include "system/io.h"
#include "system/kallsyms.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define MODULES "/lib/modules"
#define MAX_MODULE_INDEX (16 * MIB)

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

bool path_is_kernel(const char *path)
{
	return starts_with(path, "[kernel.") || starts_with(basename(path), "vmlinux");
}

bool path_is_guest_kernel(const char *path)
{
	return starts_with(path, "[guest.kernel");
}

/* Reads the folder, since a name there may be longer or shorter than the recorded build-id. */
static void search_by_id(struct search *search, int root, const char *top)
{
	static const char *const inside[] = { "", "/elf", "/debug", "/vdso", "/kallsyms" };
	const struct build_id *wanted = &search->wanted.build_id;
	AUTO(free) char *folder = xasprintf("%s/.build-id/%02x", top, wanted->bytes[0]);
	AUTO(closedir) DIR *dir = search__is_done(search) ? NULL : list_folder(root, folder);

	for (const struct dirent *item; dir && (item = readdir(dir));) {
		AUTO(free) char *hex = xasprintf("%02x%s", wanted->bytes[0], item->d_name);
		struct build_id id;

		if (!build_id__parse(hex, strcspn(hex, "."), &id) ||
		    !build_id__same_key(&id, wanted))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(inside); i++)
			search__try(search, root, "%s/%s%s", folder, item->d_name, inside[i]);
	}
}

void search_perf_cache(struct search *search, const char *folder)
{
	struct build_id_text hex = build_id__format(&search->wanted.build_id);

	search_by_id(search, AT_FDCWD, folder);
	if (search->wanted.kind != WANT_KALLSYMS)
		return;
	/* The link by build-id leads to vmlinux, if perf had one. */
	search__try(search, AT_FDCWD, "%s/[kernel.kallsyms]/%s/kallsyms", folder, hex.text);
	search__try(search, AT_FDCWD, "%s/[kernel.kallsyms]/%s", folder, hex.text);
}

/* Tries every file in the folder whose name begins so. */
static void search_folder(struct search *search, int root, const char *folder, const char *start)
{
	AUTO(closedir) DIR *dir = search__is_done(search) ? NULL : list_folder(root, folder);

	for (const struct dirent *item; dir && (item = readdir(dir));) {
		if (starts_with(item->d_name, start))
			search__try(search, root, "%s/%s", folder, item->d_name);
	}
}

/* A module may have been compressed or unpacked since, and its debug file is plain. */
static void search_module_file(struct search *search, int root, const char *path)
{
	static const char *const endings[] = { "", ".xz", ".zst", ".gz", ".debug" };
	const char *ko = strstr(basename(path), ".ko");
	int length = ko ? ko + strlen(".ko") - path : 0;

	for (size_t i = 0; ko && i < ARRAY_SIZE(endings); i++) {
		search__try(search, root, "%.*s%s", length, path, endings[i]);
		search__try(search, root, DEBUG_ROOT "%.*s%s", length, path, endings[i]);
	}
}

/* Whether the file is the module `[name]`. To the kernel, `-` and `_` are the same. */
static bool is_module(const char *path, const char *bracketed)
{
	const char *file = basename(path), *name = bracketed + 1;

	for (; *file && (*file == *name || (*file == '-' && *name == '_')); file++)
		name++;
	return *name == ']' && starts_with(file, ".ko");
}

static void search_module_index(struct search *search, int root, const char *folder)
{
	AUTO(free) char *index = xasprintf("%s/modules.dep", folder);
	AUTO(close) int fd = open_regular(root, index);
	size_t size = fd < 0 ? 0 : min_u64(file_size(fd), MAX_MODULE_INDEX);
	AUTO(free) char *text = xcalloc(size + 1, 1);

	if (!size || read(fd, text, size) < 0)
		return;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		line[strcspn(line, ":")] = '\0';
		if (!is_module(line, search->wanted.path))
			continue;
		AUTO(free) char *path = xasprintf("%s/%s", line[0] == '/' ? "" : folder, line);

		search_module_file(search, root, path);
	}
}

static void search_release(struct search *search, int root, const char *folder)
{
	const char *path = search->wanted.path;
	AUTO(free) char *vdsos = xasprintf("%s/vdso", folder);

	if (path_is_kernel(path) || path_is_guest_kernel(path)) {
		search__try(search, root, "%s/vmlinux", folder);
		search__try(search, root, "%s/build/vmlinux", folder);
	} else if (starts_with(path, "[vdso")) {
		search_folder(search, root, vdsos, "vdso");
	} else {
		search_module_index(search, root, folder);
	}
}

/* Every installed release is tried: the build-id tells which is right. */
static void search_releases(struct search *search, int root, const char *top)
{
	AUTO(closedir) DIR *dir = list_folder(root, top);

	for (const struct dirent *item; dir && !search__is_done(search) && (item = readdir(dir));) {
		AUTO(free) char *folder = xasprintf("%s/%s", top, item->d_name);

		if (item->d_name[0] != '.')
			search_release(search, root, folder);
	}
}

static void search_kernel_files(struct search *search, int root)
{
	const char *path = search->wanted.path;
	bool is_kernel = path_is_kernel(path) || path_is_guest_kernel(path);
	bool saw_another_build = search->saw_another_build;

	if (is_kernel) {
		search__try(search, root, "vmlinux");
		search_folder(search, root, DEBUG_ROOT "/boot", "vmlinux");
		search_folder(search, root, "/boot", "vmlinux");
	}
	if (is_kernel || path[0] == '[') {
		search_releases(search, root, DEBUG_ROOT MODULES);
		search_releases(search, root, MODULES);
	} else {
		search_module_file(search, root, path);
	}
	/* These were guesses. */
	search->saw_another_build = saw_another_build;
}

static void search_debuglink(struct search *search, int root)
{
	const char *path = search->wanted.path, *link = search->debuglink.name;

	if (path[0] != '/' || !link[0])
		return;
	int folder = strrchr(path, '/') - path;

	search__try(search, root, "%.*s/%s", folder, path, link);
	search__try(search, root, "%.*s/.debug/%s", folder, path, link);
	search__try(search, root, DEBUG_ROOT "%.*s/%s", folder, path, link);
}

void search_root(struct search *search, int root)
{
	const char *path = search->wanted.path;

	if (path[0] == '/')
		search__try(search, root, "%s", path);
	search_debuglink(search, root);
	if (!search->wanted.build_id.size)
		return;
	search_by_id(search, root, DEBUG_ROOT);
	if (root != AT_FDCWD) {
		search_by_id(search, root, "");
		search__try(search, root, "%s", basename(path));
	}
	if (path[0] == '/' && search->wanted.kind == WANT_DEBUG) {
		search__try(search, root, "%s.debug", path);
		search__try(search, root, DEBUG_ROOT "%s.debug", path);
		search__try(search, root, DEBUG_ROOT "%s", path);
	}
	search_kernel_files(search, root);
}

static int copy_kallsyms(void)
{
	AUTO(close) int live = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);

	return live < 0 ? live : spool(live);
}

static int copy_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	AUTO(close) int copy = header ? scratch_file() : -1;

	if (copy < 0)
		return copy;
	/* The section headers come last. */
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	return write_all(copy, header, size) ?: move_fd(&copy);
}

void search_running_system(struct search *search)
{
	const struct wanted_file *wanted = &search->wanted;

	if (search__is_done(search))
		return;
	if (wanted->kind != WANT_KALLSYMS) {
		if (starts_with(wanted->path, "[vdso"))
			search__offer(search, copy_vdso());
		return;
	}
	struct build_id running = kernel_build_id(NULL);

	/* A guest may run the same build, with other addresses and modules. */
	if (path_is_guest_kernel(wanted->path))
		return;
	if (build_id__matches(&wanted->build_id, &running))
		search__offer(search, copy_kallsyms());
	else
		search->saw_another_build = true;
}
