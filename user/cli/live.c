#include "cli/live.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/log.h"
#include "system/child.h"
#include "system/invoker.h"

#define QUIET_WAIT_MS 2000

struct live {
	const struct live_options *options;
	struct child *child;
	struct capture *capture;
	char *target;
	int signal_fd, quit_fd;
	bool released; /* the command was allowed to run */
	int signal; /* that asked us to stop */
	bool signal_from_terminal; /* then the command has had it too */
	bool quit; /* `quit_fd` was readable */
	bool command_told, timed_out; /* by live__end_command */
};

static int start_child(struct live *live, struct live_options *options, bool stdout_is_ours)
{
	AUTO(account__free) struct account *account = NULL;

	if (options->user && account__find(options->user, &account))
		return EXIT_FAILURE;
	int err = child__start(&(struct child_options){ options->command, account, stdout_is_ours },
			       &live->child);

	if (err == -ENOENT)
		return STATUS_NOT_FOUND;
	if (err)
		return err == -EACCES ? STATUS_CANNOT_RUN : EXIT_FAILURE;
	if (live_options__targets_command(options)) {
		options->capture.target.held_child = child__pid(live->child);
		options->capture.target.command = options->command[0];
	}
	return 0;
}

/* Few expect it, and the command leaves files that its user cannot remove. */
static void tell_of_root(void)
{
	AUTO(invoker__free) struct invoker *invoker = invoker__new();
	const struct account *account = invoker->account;

	if (!account || !account->uid)
		return;
	AUTO(free)
	char *user = account->name ? xstrdup(account->name)
				   : xasprintf("%u:%u", account->uid, account->gid);

	log_info("The command runs as root; `--user %s` would run it as you.", user);
}

static int catch_signals(struct live *live)
{
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGCHLD);
	/* Not under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	/* A closed pipe or a file size limit is an error from write, like a full disk. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	live->signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return live->signal_fd < 0 ? log_fail(-errno, "cannot catch signals: %m") : 0;
}

int live__open(struct live_options *options, bool stdout_is_ours, struct catalog *catalog,
	       struct live **out)
{
	AUTO(live__free) struct live *live = xcalloc(1, sizeof(*live));

	live->options = options;
	live->signal_fd = live->quit_fd = -1;
	live->target = live_options__describe(options);
	int status = options->command ? start_child(live, options, stdout_is_ours) : 0;

	if (status)
		return status;
	if (catch_signals(live) || capture__new(&options->capture, catalog, &live->capture))
		return EXIT_FAILURE;
	capture__info(live->capture)->target = live->target;
	if (options->command && !options->user)
		tell_of_root();
	*out = MOVE(live);
	return 0;
}

void live__free(struct live *live)
{
	if (!live)
		return;
	capture__free(live->capture);
	child__free(live->child);
	close_auto(&live->signal_fd);
	free(live->target);
	free(live);
}

struct capture *live__capture(const struct live *live)
{
	return live->capture;
}

void live__quit_on(struct live *live, int fd)
{
	live->quit_fd = fd;
}

static void read_signals(struct live *live)
{
	struct signalfd_siginfo info;

	while (read(live->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		live->signal = info.ssi_signo;
		live->signal_from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo == SIGINT;
	}
}

static bool is_over(struct live *live)
{
	int status;

	if (live->signal || live->quit)
		return true;
	return live->child ? child__has_ended(live->child, &status)
			   : capture__target_has_ended(live->capture);
}

int live__run(struct live *live, struct live_hooks *hooks)
{
	struct pollfd fds[] = { { capture__fd(live->capture), POLLIN },
				{ live->signal_fd, POLLIN },
				{ live->quit_fd, POLLIN } };
	int err = capture__start(live->capture, hooks->sink);

	if (err)
		return err;
	uint64_t now = monotonic_ns(), duration_ns = live->options->duration_ns;
	uint64_t end_ns = duration_ns ? now + duration_ns : UINT64_MAX;

	if (hooks->started)
		hooks->started(hooks);
	read_signals(live);
	live->released = live->child && !live->signal;
	if (live->released)
		child__release(live->child);
	while (!err && now < end_ns && !is_over(live)) {
		poll(fds, ARRAY_SIZE(fds), min_u64((end_ns - now) / NS_PER_MS + 1, 1000));
		if (fds[1].revents)
			read_signals(live);
		live->quit = fds[2].revents;
		err = capture__deliver(live->capture);
		now = monotonic_ns();
		err = err ?: hooks->tick(hooks, now);
	}
	int stop_err = capture__stop(live->capture);

	return err ?: stop_err;
}

bool live__command_has_run(const struct live *live)
{
	return !live->child || child__has_run(live->child);
}

bool live__was_interrupted(const struct live *live)
{
	return live->signal;
}

bool live__was_told_to_exit(const struct live *live)
{
	return live->signal && live->signal != SIGINT;
}

void live__linger(struct live *live)
{
	struct pollfd fds[] = { { live->signal_fd, POLLIN }, { live->quit_fd, POLLIN } };

	while (!live->signal && !live->quit) {
		poll(fds, ARRAY_SIZE(fds), -1);
		read_signals(live);
		live->quit = fds[1].revents;
	}
}

void live__end_command(struct live *live, bool failed)
{
	int status;

	if (!live->released || live->command_told)
		return;
	live->command_told = true;
	live->timed_out = !failed && !live->signal && !child__has_ended(live->child, &status);
	if (live->timed_out || (live->signal && !live->signal_from_terminal))
		child__signal(live->child, live->signal ?: SIGTERM);
}

/* False if another signal says to wait no longer. */
static bool wait_for_child(struct live *live, int *status)
{
	struct pollfd signals = { live->signal_fd, POLLIN };
	int timeout_ms = QUIET_WAIT_MS;

	for (live->signal = 0; !child__has_ended(live->child, status); read_signals(live)) {
		if (live->signal)
			return false;
		if (!poll(&signals, 1, timeout_ms)) {
			log_info("Waiting for the command (pid %d) to end; Ctrl-C stops waiting.",
				 child__pid(live->child));
			timeout_ms = -1;
		}
	}
	return true;
}

int live__exit_status(struct live *live, bool failed)
{
	int status;

	if (!live->released)
		return failed || !live->child ? failed : STATUS_SIGNALLED + live->signal;
	live__end_command(live, failed);
	if (!wait_for_child(live, &status))
		status = STATUS_SIGNALLED + live->signal;
	if (failed)
		return EXIT_FAILURE;
	return live->timed_out ? EXIT_SUCCESS : status;
}
