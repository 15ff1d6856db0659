#include "capture/tracepoint_categories.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

#define EVENTS_FOLDER "/sys/kernel/tracing/events/"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Only tracefs lists them all, and most containers lack it. These are the usual ones. */
static const struct {
	const char *start, *category;
} families[] = {
	{ "sched_ext_", "sched_ext" }, { "sched_", "sched" },
	{ "sys_enter_", "syscalls" },  { "sys_exit_", "syscalls" },
	{ "sys_e", "raw_syscalls" },   { "block_", "block" },
	{ "contention_", "lock" },     { "ext4_", "ext4" },
	{ "hrtimer_", "timer" },       { "irq_handler_", "irq" },
	{ "kmalloc", "kmem" },	       { "kmem_cache_", "kmem" },
	{ "mm_filemap_", "filemap" },  { "mm_page_", "kmem" },
	{ "mm_vmscan_", "vmscan" },    { "net_dev_", "net" },
	{ "netif_", "net" },	       { "page_fault_", "exceptions" },
	{ "signal_", "signal" },       { "softirq_", "irq" },
	{ "task_", "task" },	       { "tcp_", "tcp" },
	{ "workqueue_", "workqueue" }, { "xfs_", "xfs" },
};

static char *usual_category(const char *tracepoint)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (!strncmp(tracepoint, families[i].start, strlen(families[i].start)))
			return xstrdup(families[i].category);
	return NULL;
}

static char *listed_category(const char *tracepoint)
{
	AUTO(free) char *pattern = xasprintf(EVENTS_FOLDER "*/%s/id", tracepoint);
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return NULL;
	const char *start = found.gl_pathv[0] + strlen(EVENTS_FOLDER);
	char *category = xstrndup(start, strcspn(start, "/"));

	globfree(&found);
	return category;
}

char *tracepoint__other_category(const char *tracepoint, const char *given)
{
	AUTO(free) char *folder = xasprintf(EVENTS_FOLDER "%s/%s/id", given, tracepoint);

	if (tracepoint[strspn(tracepoint, NAME_CHARACTERS)] || !access(folder, F_OK))
		return NULL;
	AUTO(free) char *category = listed_category(tracepoint) ?: usual_category(tracepoint);

	return category && strcmp(category, given) != 0 ? MOVE(category) : NULL;
}
