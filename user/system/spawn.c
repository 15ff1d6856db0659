#include "system/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_changed(const char *variable, const char *const *changes)
{
	size_t length = strcspn(variable, "=");

	for (; changes && *changes; changes++) {
		if (strcspn(*changes, "=") == length && !strncmp(*changes, variable, length))
			return true;
	}
	return false;
}

static const char **changed_environment(const char *const *changes)
{
	VEC(const char *) list = { 0 };

	for (char **variable = environ; *variable; variable++) {
		if (!is_changed(*variable, changes))
			vec_push(&list, *variable);
	}
	for (; changes && *changes; changes++) {
		if (strchr(*changes, '='))
			vec_push(&list, *changes);
	}
	vec_push(&list, NULL);
	return list.items;
}

/* For this thread alone. */
static bool set_real_ids(uid_t uid, gid_t gid)
{
	return !syscall(SYS_setresgid, gid, -1, -1) && !syscall(SYS_setresuid, uid, -1, -1);
}

/*
 * posix_spawn cannot change users, but the program inherits this thread's real and effective ids,
 * and exec overwrites the saved ones that are our way back.
 */
static pid_t start(const struct spawn_options *options, const posix_spawn_file_actions_t *actions,
		   const posix_spawnattr_t *attributes)
{
	AUTO(free) const char **environment = changed_environment(options->environment);
	const struct account *account = options->as ? options->as->account : NULL;
	uid_t uid = getuid();
	gid_t gid = getgid();
	AUTO(invoker__leave)
	struct saved_rights rights =
		account ? invoker__enter(options->as) : (struct saved_rights){ 0 };
	pid_t pid = 0;
	int err = EPERM;

	if (!account || (!rights.refused && set_real_ids(account->uid, account->gid)))
		err = posix_spawnp(&pid, options->argv[0], actions, attributes,
				   (char *const *)options->argv, (char *const *)environment);
	if (account)
		set_real_ids(uid, gid);
	return err ? -err : pid;
}

pid_t spawn(const struct spawn_options *options)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int copies[SPAWN_MAX_FDS], count = 0, err = 0;

	/* If it were ignored, as a parent may leave it, there would be nothing to wait for. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes,
				 POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
					 (options->in_own_group ? POSIX_SPAWN_SETPGROUP : 0));
	posix_spawn_file_actions_init(&actions);
	for (; count < options->fd_count && !err; count++) {
		int fd = options->fds[count];

		/* Numbered above the program's, so that putting one in place overwrites no other.
		 */
		copies[count] = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, SPAWN_MAX_FDS);
		err = fd < 0 ? fd
		      : copies[count] < 0
			      ? -errno
			      : -posix_spawn_file_actions_adddup2(&actions, copies[count], count);
	}
	pid_t pid = err ?: start(options, &actions, &attributes);

	while (count--)
		close_auto(&copies[count]);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return pid;
}

int shell_status(int wait_status)
{
	return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
				      : STATUS_SIGNALLED + WTERMSIG(wait_status);
}

int spawn_and_wait(const struct spawn_options *options)
{
	pid_t pid = spawn(options);
	int status;

	if (pid < 0)
		return pid;
	return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 ? -errno : shell_status(status);
}
