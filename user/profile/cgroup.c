#include "profile/cgroup.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FULL_ID_LENGTH 64
#define SHORT_ID_LENGTH 12

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool has_suffix(const char *text, const char *suffix)
{
	return strlen(text) > strlen(suffix) &&
	       !strcmp(text + strlen(text) - strlen(suffix), suffix);
}

static bool is_container_id(const char *text)
{
	return text && strspn(text, "0123456789abcdef") == FULL_ID_LENGTH &&
	       (!text[FULL_ID_LENGTH] || !strcmp(text + FULL_ID_LENGTH, ".scope"));
}

/* Undoes systemd's `\x2d` escapes in place, and drops the unit's suffix. */
static char *unescape_unit(char *name)
{
	char *to = name;

	*strrchr(name, '.') = 0;
	for (const char *from = name; *from; to++) {
		bool escaped = after_prefix(from, "\\x") && isxdigit((uint8_t)from[2]) &&
			       isxdigit((uint8_t)from[3]);

		*to = escaped ? (char)strtol((char[]){ from[2], from[3], 0 }, NULL, 16) : *from;
		from += escaped ? 4 : 1;
	}
	*to = 0;
	return name;
}

/* Runtimes that name a container by its id: `docker-ID.scope`, or `/docker/ID`. */
static char *container_by_id(const char *part, const char *parent)
{
	static const struct {
		const char *prefix, *runtime;
	} runtimes[] = {
		{ "docker-", "docker" },      { "cri-containerd-", "containerd" },
		{ "nerdctl-", "containerd" }, { "crio-", "crio" },
		{ "libpod-", "podman" },
	};
	const char *colon = strrchr(part, ':'), *runtime = "container";

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		const char *id = after_prefix(part, runtimes[i].prefix);

		if (is_container_id(id))
			return xasprintf("%s:%.*s", runtimes[i].runtime, SHORT_ID_LENGTH, id);
	}
	if (!is_container_id(colon ? colon + 1 : part))
		return NULL;
	if (!strcmp(parent, "docker"))
		runtime = "docker";
	else if (after_prefix(parent, "pod") || after_prefix(part, "kubepods"))
		runtime = "kubepods";
	return xasprintf("%s:%.*s", runtime, SHORT_ID_LENGTH, colon ? colon + 1 : part);
}

static char *container_by_name(const char *part, const char *parent)
{
	const char *name = after_prefix(part, "lxc.payload.");

	if (name || !strcmp(parent, "lxc") || !strcmp(parent, "lxc.payload"))
		return xasprintf("lxc:%s", name ?: part);
	name = after_prefix(part, "systemd-nspawn@");
	if (name && has_suffix(name, ".service"))
		return unescape_unit(xasprintf("nspawn:%s", name));
	name = after_prefix(part, "machine-");
	if (name && has_suffix(name, ".scope"))
		return unescape_unit(xasprintf("machine:%s", name));
	return NULL;
}

char *cgroup_name(const char *path)
{
	AUTO(free) char *parts = xstrdup(path);
	const char *parent = "", *unit = NULL;
	char *rest = NULL;

	for (char *part = strtok_r(parts, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
		char *container = container_by_id(part, parent) ?: container_by_name(part, parent);

		if (container)
			return container;
		if (has_suffix(part, ".service") || has_suffix(part, ".scope"))
			unit = part;
		parent = part;
	}
	return xstrdup(unit ?: *path ? path : "[unknown]");
}

static bool is_below(const char *path, const char *top)
{
	size_t length = strlen(top);

	while (length && top[length - 1] == '/')
		length--;
	return *path && !strncmp(path, top, length) && (!path[length] || path[length] == '/');
}

bool cgroup_matches(const char *path, const char *pattern)
{
	if (*pattern == '/')
		return is_below(path, after_prefix(pattern, "/sys/fs/cgroup") ?: pattern);
	if (is_container_id(pattern))
		return strstr(path, pattern);
	AUTO(free) char *name = cgroup_name(path);
	const char *rest = after_prefix(name, pattern), *colon = strchr(name, ':');

	return (rest && (!*rest || !strcmp(rest, ".service"))) ||
	       (colon && !strcmp(colon + 1, pattern));
}
