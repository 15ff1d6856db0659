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
 * The packed names of its container, or "" while they are unknown. The first call for a container
 * waits briefly: see container_lookup.h. This and the path are valid until a call for another id.
 */
const char *cgroups__container(struct cgroups *cgroups, uint64_t id);
/* Changes how long that may wait. Call it first. */
void cgroups__set_patience(struct cgroups *cgroups, uint64_t patience_ns);

/*
 * The folder of a group, given its path in the hierarchy or on the file system, or the name of its
 * unit or its container's id. The caller frees it; it is NULL if there is none. Reports failures.
 */
int cgroups__search(const struct cgroups *cgroups, const char *name, char **folder);
/* Visits a group, and the descendants of each for which `visit` gives true. */
void cgroup__walk(const char *top, bool (*visit)(const char *folder, uint64_t id, void *context),
		  void *context);
/* Adds the processes of the group and of its descendants. */
void cgroup__list_pids(const char *folder, struct idlist *pids);
