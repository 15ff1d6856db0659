/*
 * The cgroups of -G. A path, a unit or an id gives one. The name of a namespace, a workload, a pod
 * or a container gives all that bear it, also those that appear later: a thread watches for them.
 */
#pragma once

#include "system/cgroup.h"

#define MAX_TARGET_CGROUPS 256

struct target_cgroups;

/* Reports its failures. `name` must outlive the result. */
int target_cgroups__find(const struct cgroups *cgroups, const char *name,
			 struct target_cgroups **out);
void target_cgroups__free(struct target_cgroups *targets);
DEFINE_AUTO(target_cgroups__free, struct target_cgroups)

/* Puts them into BPF's array, from now on, and adds their processes to `pids`. Reports failures. */
int target_cgroups__install(struct target_cgroups *targets, int map_fd, struct idlist *pids);
