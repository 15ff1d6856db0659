#include "profile/debug_packages.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/vec.h"
#include "store/identity.h"
#include "system/io.h"
#include "system/procfs.h"
#include "system/spawn.h"

#define PACKAGE_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789+-."

static const struct distribution {
	const char *id; /* in os-release */
	const char *server; /* of debuginfod */
	const char *archive; /* of its -dbgsym packages; NULL if it does not use dpkg */
	bool has_dnf;
} distributions[] = {
	{ "debian", "https://debuginfod.debian.net", "debian-debug" },
	{ "ubuntu", "https://debuginfod.ubuntu.com", "ddebs" },
	{ "fedora", "https://debuginfod.fedoraproject.org", .has_dnf = true },
	{ "centos", "https://debuginfod.centos.org", .has_dnf = true },
	{ "rhel", .has_dnf = true },
	{ "rocky", .has_dnf = true },
	{ "almalinux", .has_dnf = true },
	{ "arch", "https://debuginfod.archlinux.org" },
};

/* Packages whose debug files are in NAME-dbg, in the main archive. NAME is their first parts. */
static const struct {
	const char *pattern;
	int skipped, parts; /* bytes, and then words between hyphens */
} older_names[] = {
	{ "libc6", 0, 1 },
	{ "python3.[0-9]*", 0, 1 },
	{ "libpython3.[0-9]*", 3, 1 },
	{ "openjdk-[0-9]*", 0, 2 },
};

static const struct distribution *this_distribution(void)
{
	char text[4096] = "\n";

	read_text("/etc/os-release", text + 1, sizeof(text) - 1);
	const char *line = strstr(text, "\nID=");

	if (!line)
		return NULL;
	const char *id = line + strlen("\nID=");

	id += strspn(id, "\"'");
	AUTO(free) char *name = xstrndup(id, strspn(id, PACKAGE_CHARACTERS));

	for (size_t i = 0; i < ARRAY_SIZE(distributions); i++)
		if (!strcmp(name, distributions[i].id))
			return &distributions[i];
	return NULL;
}

/* dpkg-query takes patterns, and answers in lines. */
static bool is_installed(const struct packaged_file *file)
{
	struct identity identity;

	if (strncmp(file->path, "/usr/", 5) != 0 && strncmp(file->path, "/lib", 4) != 0)
		return false;
	if (!strncmp(file->path, "/usr/local/", 11) || strpbrk(file->path, "*?[\\\n"))
		return false;
	AUTO(close) int fd = open_regular(AT_FDCWD, file->path);

	return fd >= 0 && file->build_id.size && !identity__read(fd, &identity) &&
	       build_id__matches(&file->build_id, &identity.build_id);
}

/* A package may list a file under /lib, which leads to /usr/lib. */
static const char *older_path(const char *path)
{
	return strncmp(path, "/usr/", 5) ? path : path + 4;
}

static char *name_debug_package(const struct distribution *distribution, const char *package)
{
	for (size_t i = 0; i < ARRAY_SIZE(older_names); i++) {
		if (fnmatch(older_names[i].pattern, package, 0))
			continue;
		const char *start = package + older_names[i].skipped, *end = start;

		for (int part = 0; part < older_names[i].parts && *end; part++)
			end = strchrnul(end + 1, '-');
		return xasprintf("%.*s-dbg", (int)(end - start), start);
	}
	return xasprintf("%s-dbgsym from the %s archive", package, distribution->archive);
}

/* A line is `PACKAGE[:ARCH]: PATH`, or tells of a diversion. */
static void take_owner(const struct distribution *distribution, const char *line,
		       struct packaged_file *file)
{
	AUTO(free) char *package = xstrndup(line, strspn(line, PACKAGE_CHARACTERS));
	const char *path = strstr(line, ": /");

	if (file->advice || !path || line[strlen(package)] != ':' ||
	    (strcmp(path + 2, file->path) != 0 && strcmp(path + 2, older_path(file->path)) != 0))
		return;
	AUTO(free) char *name = name_debug_package(distribution, package);

	file->advice = xasprintf("Install the matching version of %s, or set DEBUGINFOD_URLS=%s",
				 name, distribution->server);
}

static void ask_dpkg(const struct distribution *distribution, struct packaged_file **files,
		     size_t count)
{
	AUTO(free) const char **argv = xcalloc(2 * count + 3, sizeof(*argv));
	AUTO(invoker__free) struct invoker *invoker = invoker__new();
	AUTO(close) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	AUTO(close) int answer = scratch_file();

	argv[0] = "dpkg-query";
	argv[1] = "--search";
	for (size_t i = 0; i < count; i++) {
		argv[2 + 2 * i] = files[i]->path;
		argv[3 + 2 * i] = older_path(files[i]->path);
	}
	/* It fails if any one path is no package's, and still lists the others. */
	spawn_and_wait(
		&(struct spawn_options){ argv, { nothing, answer, nothing }, 3, .as = invoker });
	AUTO(fclose) FILE *lines = lseek(answer, 0, SEEK_SET) ? NULL : fdopen(dup(answer), "r");
	AUTO(free) char *line = NULL;

	for (size_t size = 0; lines && getline(&line, &size, lines) > 0;) {
		line[strcspn(line, "\n")] = '\0';
		for (size_t i = 0; i < count; i++)
			take_owner(distribution, line, files[i]);
	}
}

/* Debug packages of RPM have each file under its build id, and dnf finds a package by a file. */
static char *advise_without_dpkg(const struct distribution *distribution,
				 const struct packaged_file *file)
{
	struct build_id_text id = build_id__format(&file->build_id);

	if (!distribution->has_dnf)
		return xasprintf("Set DEBUGINFOD_URLS=%s", distribution->server);
	return xasprintf(
		"Run `dnf --enablerepo='*debug*' install /usr/lib/debug/.build-id/%.2s/%s.debug`%s%s",
		id.text, id.text + 2, distribution->server ? ", or set DEBUGINFOD_URLS=" : "",
		distribution->server ?: "");
}

void debug_packages__advise(struct packaged_file *files, size_t count)
{
	const struct distribution *distribution = count ? this_distribution() : NULL;
	VEC(struct packaged_file *) asked = { 0 };

	for (size_t i = 0; distribution && i < count; i++) {
		if (!is_installed(&files[i]))
			continue;
		if (distribution->archive)
			vec_push(&asked, &files[i]);
		else
			files[i].advice = advise_without_dpkg(distribution, &files[i]);
	}
	if (asked.count)
		ask_dpkg(distribution, asked.items, asked.count);
	vec_free(&asked);
}
