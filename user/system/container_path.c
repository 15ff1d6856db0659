#include "system/container_path.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define STATIC_POD_UID_LENGTH 32

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool is_container_id(const char *text)
{
	return text && strspn(text, "0123456789abcdef") == CONTAINER_ID_LENGTH &&
	       (!text[CONTAINER_ID_LENGTH] || !strcmp(text + CONTAINER_ID_LENGTH, ".scope"));
}

static bool set_id(struct container_path *where, const char *runtime, const char *id)
{
	if (!is_container_id(id))
		return false;
	where->runtime = runtime;
	memcpy(where->id, id, CONTAINER_ID_LENGTH);
	return true;
}

/* Runtimes that name a container by its id: `docker-ID.scope`, or `/docker/ID`. */
static bool take_id(struct container_path *where, const char *part, const char *parent)
{
	static const struct {
		const char *prefix, *runtime;
	} runtimes[] = {
		{ "docker-", "docker" },      { "cri-containerd-", "containerd" },
		{ "nerdctl-", "containerd" }, { "crio-", "crio" },
		{ "libpod-", "podman" },
	};
	const char *colon = strrchr(part, ':'), *runtime = "container";

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (set_id(where, runtimes[i].runtime, after_prefix(part, runtimes[i].prefix)))
			return true;
	if (!strcmp(parent, "docker"))
		runtime = "docker";
	else if (after_prefix(parent, "pod") || after_prefix(part, "kubepods"))
		runtime = "kubepods";
	return set_id(where, runtime, colon ? colon + 1 : part);
}

/* Drops the unit's suffix, and undoes systemd's `\x2d` escapes. */
static bool take_unit(struct container_path *where, const char *runtime, const char *name,
		      const char *suffix)
{
	const char *end = name ? strrchr(name, '.') : NULL;

	if (!end || end == name || strcmp(end, suffix))
		return false;
	where->runtime = runtime;
	for (char *to = where->name; name < end && to < where->name + sizeof(where->name) - 1;
	     to++) {
		bool escaped = after_prefix(name, "\\x") && isxdigit((uint8_t)name[2]) &&
			       isxdigit((uint8_t)name[3]);

		*to = escaped ? (char)strtol((char[]){ name[2], name[3], 0 }, NULL, 16) : *name;
		name += escaped ? 4 : 1;
	}
	return true;
}

static bool take_name(struct container_path *where, const char *part, const char *parent)
{
	const char *name = after_prefix(part, "lxc.payload.");

	if (name || !strcmp(parent, "lxc") || !strcmp(parent, "lxc.payload")) {
		where->runtime = "lxc";
		snprintf(where->name, sizeof(where->name), "%s", name ?: part);
		return true;
	}
	return take_unit(where, "nspawn", after_prefix(part, "systemd-nspawn@"), ".service") ||
	       take_unit(where, "machine", after_prefix(part, "machine-"), ".scope");
}

/* The kubelet writes `podUID`, or for systemd `kubepods-burstable-podUID.slice` with `_` for `-`.
 */
static bool take_pod(struct container_path *where, const char *part)
{
	const char *in_slice = strstr(part, "-pod");
	const char *uid = in_slice ? in_slice + strlen("-pod") : after_prefix(part, "pod");
	size_t length = uid ? strspn(uid, "0123456789abcdef-_") : 0;

	if ((length != POD_UID_LENGTH && length != STATIC_POD_UID_LENGTH) ||
	    (uid[length] && !after_prefix(uid + length, ".slice")))
		return false;
	for (size_t i = 0; i < length; i++)
		where->pod_uid[i] = uid[i] == '_' ? '-' : uid[i];
	return true;
}

static uint32_t user_of(const char *part)
{
	const char *number = after_prefix(part, "user-") ?: after_prefix(part, "user@");

	return number ? strtoul(number, NULL, 10) : 0;
}

struct container_path container_path__parse(const char *path)
{
	struct container_path where = { .runtime = "" };
	AUTO(free) char *parts = xstrdup(path);
	const char *parent = "";
	bool in_kubepods = false;
	char *rest = NULL;

	for (char *part = strtok_r(parts, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
		size_t end = part - parts + strlen(part);

		where.user = where.user ?: user_of(part);
		in_kubepods |= !where.user && strstr(part, "kubepods");
		if (in_kubepods && !where.pod_length && take_pod(&where, part))
			where.pod_length = end;
		if (take_id(&where, part, parent) || take_name(&where, part, parent)) {
			where.length = end;
			break;
		}
		parent = part;
	}
	return where;
}

char *container_path__label(const struct container_path *where)
{
	if (*where->id)
		return xasprintf("%s:%.*s", where->runtime, CONTAINER_SHORT_ID_LENGTH, where->id);
	return where->length ? xasprintf("%s:%s", where->runtime, where->name) : NULL;
}
