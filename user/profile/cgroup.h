/* Short names for cgroup v2 paths. */
#pragma once

#include "system/container_names.h"

/*
 * The outermost container in the path, as `docker:0123456789ab` or `lxc:web`; else its innermost
 * systemd service or scope, as `nginx.service`; else the path itself, and `[unknown]` for "". The
 * caller frees it.
 */
char *cgroup_name(const char *path);

/*
 * A pattern that starts with `/` matches that cgroup and its descendants. Any other matches the
 * short name, with or without its `runtime:` or `.service`, or a container's full id.
 */
bool cgroup_matches(const char *path, const char *pattern);
