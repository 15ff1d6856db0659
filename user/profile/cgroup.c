#include "profile/cgroup.h"

#include <stdlib.h>
#include <string.h>

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool has_suffix(const char *text, const char *suffix)
{
	return strlen(text) > strlen(suffix) &&
	       !strcmp(text + strlen(text) - strlen(suffix), suffix);
}

char *cgroup_name(const char *path)
{
	struct container_path where = container_path__parse(path);

	if (where.length)
		return container_path__label(&where);
	AUTO(free) char *parts = xstrdup(path);
	const char *unit = NULL;
	char *rest = NULL;

	for (char *part = strtok_r(parts, "/", &rest); part; part = strtok_r(NULL, "/", &rest))
		if (has_suffix(part, ".service") || has_suffix(part, ".scope"))
			unit = part;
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
	if (strspn(pattern, "0123456789abcdef") == CONTAINER_ID_LENGTH)
		return strstr(path, pattern);
	AUTO(free) char *name = cgroup_name(path);
	const char *rest = after_prefix(name, pattern), *colon = strchr(name, ':');

	return (rest && (!*rest || !strcmp(rest, ".service"))) ||
	       (colon && !strcmp(colon + 1, pattern));
}
