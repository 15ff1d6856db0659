/* A target, checked against the machine and turned into the kernel's filter. */
#pragma once

#include "capture/producer.h"
#include "model/model.h"
#include "system/cgroup.h"

struct scope;

/* Reports a process, CPU or cgroup that does not exist. `target` must outlive the scope. */
int scope__new(const struct target *target, const struct cgroups *cgroups, struct scope **out);
void scope__free(struct scope *scope);
DEFINE_AUTO(scope__free, struct scope)

/* Fills in the filter, what it compares with, and the CPU slots. */
void scope__configure(const struct scope *scope, struct producer_options *options);
/* How many CPUs can yield samples. */
uint32_t scope__cpu_count(const struct scope *scope);
/* Whether waits, hits and allocations count on the target's CPUs. */
void scope__set_recording(const struct scope *scope, const struct producer *producer, bool is_on);
/* Marks the target in the kernel, and lists its running processes. Reports its failures. */
int scope__mark(struct scope *scope, const struct producer *producer, struct idlist *pids);
/* How many of those were found as descendants. */
size_t scope__descendants(const struct scope *scope);
/* Whether the target was some processes or threads, and they have all ended. */
bool scope__has_ended(const struct scope *scope, const struct model *model);
