#include "capture/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/target_cgroups.h"
#include "base/u64map.h"
#include "system/procfs.h"

/* Each search finds what the last one's processes started before they were marked. */
#define MAX_DESCENDANT_SEARCHES 4

_Static_assert(MAX_TARGET_CGROUPS == WIRE_TARGET_CGROUPS, "a slot for each");

struct scope {
	const struct target *target;
	struct idlist present, online;
	struct target_cgroups *cgroups;
	size_t descendants;
};

static int no_such_task(const char *what, uint32_t id)
{
	return log_fail(-ESRCH, "no such %s: %u; `ps -eLf` lists those that are running", what, id);
}

static int check_tasks(const struct target *target)
{
	vec_for_each(pid, &target->pids) {
		int process = procfs__pid_of(*pid);

		if (process < 0)
			return no_such_task("process", *pid);
		if (process != (int)*pid)
			return log_fail(-ESRCH, "%u is a thread of process %d; use -t %u or -p %d",
					*pid, process, *pid, process);
	}
	vec_for_each(tid, &target->tids) {
		if (procfs__pid_of(*tid) < 0)
			return no_such_task("thread", *tid);
	}
	return 0;
}

static int check_cpus(struct scope *scope)
{
	int err = sysfs__cpus("present", &scope->present) ?: sysfs__cpus("online", &scope->online);

	if (err)
		return log_fail(err,
				"cannot list the CPUs in /sys/devices/system/cpu: %s; mount /sys",
				strerror(-err));
	vec_for_each(cpu, &scope->target->cpus) {
		if (!idlist__has(&scope->present, *cpu))
			return log_fail(-ENODEV, "no such CPU: %u; this machine's highest is %u",
					*cpu, scope->present.items[scope->present.count - 1]);
		if (!idlist__has(&scope->online, *cpu))
			log_warning("CPU %u is offline; it will be sampled if it comes back", *cpu);
	}
	return 0;
}

int scope__new(const struct target *target, const struct cgroups *cgroups, struct scope **out)
{
	AUTO(scope__free) struct scope *scope = xcalloc(1, sizeof(*scope));

	scope->target = target;
	int err = check_tasks(target) ?: check_cpus(scope);

	if (!err && target->cgroup)
		err = target_cgroups__find(cgroups, target->cgroup, &scope->cgroups);
	if (!err)
		*out = MOVE(scope);
	return err;
}

void scope__free(struct scope *scope)
{
	if (!scope)
		return;
	vec_free(&scope->present);
	vec_free(&scope->online);
	target_cgroups__free(scope->cgroups);
	free(scope);
}

void scope__configure(const struct scope *scope, struct producer_options *options)
{
	options->filter = target__is_tasks(scope->target) ? WIRE_FILTER_MARKS : WIRE_FILTER_NONE;
	if (scope->cgroups)
		options->filter = WIRE_FILTER_CGROUP;
	if (scope->target->user)
		options->filter = WIRE_FILTER_USER;
	options->uid = scope->target->uid;
	options->skips_children = scope->target->skips_children;
	options->cpu_slots = scope->present.items[scope->present.count - 1] + 1;
}

uint32_t scope__cpu_count(const struct scope *scope)
{
	return scope->target->cpus.count ?: scope->online.count;
}

static bool mark(const struct producer *producer, int32_t pid, int32_t tid, uint32_t marks)
{
	AUTO(close) int task = procfs__open_task(pid, tid);

	return task >= 0 && producer__ask(producer, WIRE_QUERY_MARK, task, marks, 0, 0) == WIRE_YES;
}

static bool mark_process(const struct producer *producer, int32_t pid)
{
	return mark(producer, pid, pid, WIRE_MARK_FOLLOW | WIRE_MARK_SAMPLE);
}

static int list_processes(struct idlist *pids)
{
	int err = procfs__list_ids("/proc", pids);

	return err ? log_fail(err, "cannot list /proc: %s", strerror(-err)) : 0;
}

/* The marks only say who is running now. After that the kernel looks at each thread's user. */
static int mark_user(const struct target *target, const struct producer *producer,
		     struct idlist *pids)
{
	AUTO(idlist__release) struct idlist all = { 0 };
	int err = list_processes(&all);

	vec_for_each(pid, &all)
		if (procfs__uid_of(*pid) == target->uid && mark_process(producer, *pid))
			vec_push(pids, *pid);
	return err;
}

/*
 * Adds to `pids`, which are marked, all that descends from them. The profiler is left out: it may
 * have been started from the target's shell.
 */
static int mark_descendants(const struct producer *producer, struct idlist *pids)
{
	AUTO(idlist__release) struct idlist all = { 0 };
	struct u64map first_child = { 0 }, next_sibling = { 0 };
	int err = list_processes(&all);

	vec_for_each(pid, &all) {
		int parent = procfs__parent_of(*pid);

		if (parent <= 0 || (pid_t)*pid == getpid() || idlist__has(pids, *pid))
			continue;
		u64map__set(&next_sibling, *pid, u64map__get(&first_child, parent));
		u64map__set(&first_child, parent, *pid);
	}
	for (size_t i = 0; i < pids->count; i++)
		for (uint32_t child = u64map__get(&first_child, pids->items[i]); child;
		     child = u64map__get(&next_sibling, child)) {
			mark_process(producer, child);
			vec_push(pids, child);
		}
	u64map__clear(&first_child);
	u64map__clear(&next_sibling);
	idlist__sort(pids);
	return err;
}

static int mark_processes(struct scope *scope, const struct producer *producer, struct idlist *pids)
{
	const struct target *target = scope->target;
	int searches = target->skips_children ? 0 : MAX_DESCENDANT_SEARCHES, err = 0;

	vec_for_each(pid, &target->pids) {
		if (!mark_process(producer, *pid))
			return no_such_task("process", *pid);
		vec_push(pids, *pid);
	}
	for (size_t known = 0; !err && searches && known < pids->count; searches--) {
		known = pids->count;
		err = mark_descendants(producer, pids);
	}
	scope->descendants = pids->count - target->pids.count;
	return err;
}

int scope__mark(struct scope *scope, const struct producer *producer, struct idlist *pids)
{
	const struct target *target = scope->target;

	if (scope->cgroups) {
		int err = target_cgroups__install(scope->cgroups, producer__cgroup_map(producer),
						  pids);

		if (err)
			return err;
		vec_for_each(pid, pids)
			mark(producer, *pid, *pid, WIRE_MARK_FOLLOW);
		return 0;
	}
	if (target->user)
		return mark_user(target, producer, pids);
	if (!target__is_tasks(target))
		return list_processes(pids);
	if (target->held_child &&
	    !mark(producer, target->held_child, target->held_child, WIRE_MARK_AT_EXEC))
		return no_such_task("process", target->held_child);
	int err = mark_processes(scope, producer, pids);

	if (err)
		return err;
	vec_for_each(tid, &target->tids) {
		int pid = procfs__pid_of(*tid);

		if (!mark(producer, pid, *tid, WIRE_MARK_FOLLOW | WIRE_MARK_THREAD))
			return no_such_task("thread", *tid);
		vec_push(pids, pid);
	}
	idlist__sort(pids);
	return 0;
}

size_t scope__descendants(const struct scope *scope)
{
	return scope->descendants;
}

void scope__set_recording(const struct scope *scope, const struct producer *producer, bool is_on)
{
	vec_for_each(cpu, scope->target->cpus.count ? &scope->target->cpus : &scope->present)
		producer__cpu(producer, *cpu)->is_recording = is_on;
}

bool scope__has_ended(const struct scope *scope, const struct model *model)
{
	const struct target *target = scope->target;

	vec_for_each(pid, &target->pids) {
		if (model__process(model, *pid))
			return false;
	}
	vec_for_each(tid, &target->tids) {
		if (model__thread(model, *tid))
			return false;
	}
	return target->pids.count || target->tids.count;
}
