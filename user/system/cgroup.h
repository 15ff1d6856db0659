/* The cgroup v2 hierarchy: finding a group, its processes, and the path behind an id. */
#pragma once

#include "base/idlist.h"

struct cgroups;

/* Never fails: without a cgroup2 mount every path is empty. */
struct cgroups *cgroups__new(void);
void cgroups__free(struct cgroups *cgroups);
DEFINE_AUTO(cgroups__free, struct cgroups)

/* Where the hierarchy is mounted, or NULL. */
const char *cgroups__mount(const struct cgroups *cgroups);
/* Such as `/system.slice/cron.service`; "" if it has gone. Valid until the next call. */
const char *cgroups__path(struct cgroups *cgroups, uint64_t id);

/*
 * The folder of a group, given its path in the hierarchy or on the file system, or the name of its
 * unit or container. The caller frees it. Reports its failures.
 */
int cgroups__find(const struct cgroups *cgroups, const char *name, char **folder);
/* Adds the processes of the group and of its descendants. */
void cgroup__list_pids(const char *folder, struct idlist *pids);
