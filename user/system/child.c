#include "system/child.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"

struct child {
	pid_t pid;
	int socket; /* the command's end closes at its exec, or tells that the exec failed */
	bool released;
	bool ended;
	int status;
};

static int check_program(const char *path)
{
	struct stat info;

	if (stat(path, &info))
		return errno == EACCES ? -EACCES : -ENOENT;
	return S_ISREG(info.st_mode) && !access(path, X_OK) ? 0 : -EACCES;
}

int command__find(const char *name, char **out)
{
	AUTO(free) char *folders = xstrdup(strchr(name, '/') ? "" : getenv("PATH") ?: "/bin:/usr/bin");
	char *rest = folders;
	int result = -ENOENT;

	for (const char *folder; result && *name && (folder = strsep(&rest, ":"));) {
		AUTO(free) char *path = xasprintf("%s%s%s", folder, *folder ? "/" : "", name);

		if (strchr(name, '/') || !access(path, F_OK))
			result = check_program(path);
		if (!result)
			*out = MOVE(path);
	}
	return result;
}

static int prepare(const struct child_options *options)
{
	const char *name = options->argv[0];
	int err = options->account ? account__become(options->account) : 0;

	if (err)
		return log_fail(-EPERM, "cannot change to user %u: %s; --user needs root",
				options->account->uid, strerror(-err));
	if (options->stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	/* So that a mistyped command is refused before anything is loaded. */
	AUTO(free) char *path = NULL;

	err = command__find(name, &path);
	if (err == -ENOENT)
		log_error(
			"%s: command not found; check the name, or give its whole path (sudo has a PATH of its own)",
			name);
	else if (err)
		log_error("cannot run %s: permission denied; it must be an executable file", name);
	return err;
}

static int run_child(const struct child_options *options, int socket)
{
	int err = prepare(options);
	char go;

	if (write(socket, &err, sizeof(err)) != sizeof(err) || err || read(socket, &go, 1) != 1)
		return EXIT_FAILURE;
	execvp(options->argv[0], options->argv);
	err = errno;
	send(socket, "", 1, MSG_NOSIGNAL);
	log_error("cannot run %s: %s", options->argv[0],
		  err == ENOENT ? "its interpreter or loader is missing" : strerror(err));
	return err == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

int child__start(const struct child_options *options, struct child **out)
{
	int sockets[2], err;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return log_fail(-errno, "cannot start the command: %m");
	/* If it were ignored, as a parent may leave it, the status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	pid_t pid = fork();

	if (!pid) {
		close(sockets[0]);
		_exit(run_child(options, sockets[1]));
	}
	close(sockets[1]);
	AUTO(child__free) struct child *child = xmalloc(sizeof(*child));

	*child = (struct child){ .pid = pid, .socket = sockets[0], .ended = pid < 0 };
	if (pid < 0 || read(child->socket, &err, sizeof(err)) != sizeof(err))
		return log_fail(-ECHILD, "cannot start the command: %m");
	if (err)
		return err;
	*out = MOVE(child);
	return 0;
}

void child__free(struct child *child)
{
	if (!child)
		return;
	close(child->socket);
	if (!child->released && !child->ended)
		waitpid(child->pid, NULL, 0);
	free(child);
}

pid_t child__pid(const struct child *child)
{
	return child->pid;
}

void child__release(struct child *child)
{
	/* If it has died meanwhile, its status says so. */
	send(child->socket, "", 1, MSG_NOSIGNAL);
	child->released = true;
}

bool child__has_run(const struct child *child)
{
	char failure;

	return child->released && !recv(child->socket, &failure, 1, MSG_PEEK | MSG_DONTWAIT);
}

bool child__has_ended(struct child *child, int *status)
{
	int raw;

	if (!child->ended && waitpid(child->pid, &raw, WNOHANG) == child->pid) {
		child->ended = true;
		child->status = shell_status(raw);
	}
	*status = child->status;
	return child->ended;
}

void child__signal(const struct child *child, int signal)
{
	if (!child->ended)
		kill(child->pid, signal);
}
