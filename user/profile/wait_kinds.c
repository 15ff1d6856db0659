#include "profile/wait_kinds.h"

#include <string.h>

#include "event/counter.h"

#define POLL 2

/* A later kind wins over an earlier one in the same stack. A function has a kind if it holds a
 * word. */
static const struct {
	const char *name;
	const char *words[16];
} kinds[] = {
	{ "other" },
	[WAIT_KIND_RUNNING] = { "running" },
	[POLL] = { "poll", { "epoll_", "sys_poll", "do_select", "io_cqring_wait" } },
	{ "signal", { "sigtimedwait", "sigsuspend", "sys_pause", "send_signal", "signal_stop" } },
	{ "sleep", { "nanosleep", "hrtimer_wakeup" } },
	{ "child", { "do_wait", "vfork", "kernel_clone", "do_notify_parent" } },
	{ "disk",
	  { "fsync", "folio_wait", "wait_on_page", "filemap_", "blk_", "blkdev_", "jbd2_", "ext4_",
	    "xfs_", "btrfs_", "iomap_", "balance_dirty", "io_getevents" } },
	{ "terminal", { "tty_" } },
	{ "pipe", { "pipe_", "fifo_open", "eventfd_" } },
	{ "network", { "tcp_", "udp_", "inet_", "unix_", "sock_", "netlink_" } },
	{ "lock", { "futex", "flock", "fcntl_setlk", "semtimedop" } },
	{ "page fault", { "page_fault" } },
	{ "runnable", { RUNNABLE_FRAME } },
	{ "throttled", { THROTTLED_FRAME } },
};
_Static_assert(ARRAY_SIZE(kinds) <= WAIT_KINDS, "users pack a kind into four bits");

uint32_t wait_kind__of_function(const char *name)
{
	for (uint32_t kind = ARRAY_SIZE(kinds); --kind;)
		for (const char *const *word = kinds[kind].words; *word; word++)
			if (strstr(name, *word))
				return kind;
	return WAIT_KIND_OTHER;
}

uint32_t wait_kind__join(uint32_t outer, uint32_t inner)
{
	return max_u64(outer, inner);
}

uint32_t wait_kind__refine(uint32_t kind, uint32_t waker)
{
	return kind == POLL ? max_u64(kind, waker) : kind;
}

const char *wait_kind__name(uint32_t kind)
{
	return kinds[kind].name;
}
