#include "fleet/http.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/vec.h"

/* curl's descriptors: the body, its output, its messages, and the headers. */
#define CURL_FD_COUNT 4
#define HEADERS_ARGUMENT "@/proc/self/fd/3"
/* Beyond curl's own time limit. */
#define PATIENCE_NS (5 * NS_PER_SEC)

/* Numbered above curl's own, so that putting one in its place overwrites no other. */
static int set_aside(int fd)
{
	AUTO(close) int original = fd;

	return original < 0 ? -1 : fcntl(original, F_DUPFD_CLOEXEC, CURL_FD_COUNT);
}

static int memory_file(const void *bytes, size_t size)
{
	AUTO(close) int fd = set_aside(memfd_create("truestack-push", MFD_CLOEXEC));

	return fd < 0 || pwrite(fd, bytes, size, 0) != (ssize_t)size ? -1 : move_fd(&fd);
}

/* In a process group of its own, so that Ctrl-C leaves the last interval its chance. */
static int spawn(const char *const *argv, const int fds[CURL_FD_COUNT], pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int err = 0;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < CURL_FD_COUNT && !err; i++)
		err = fds[i] < 0 ? EMFILE : posix_spawn_file_actions_adddup2(&actions, fds[i], i);
	err = err ?: posix_spawnp(pid, argv[0], &actions, &attributes, (char **)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return -err;
}

int http__check(void)
{
	AUTO(close) int fd = memory_file("", 0);
	pid_t pid = 0;

	/* If it were ignored, as a parent may leave it, there would be nothing to wait for. */
	signal(SIGCHLD, SIG_DFL);
	int err = spawn((const char *[]){ "curl", "-q", "--version", NULL },
			(int[]){ fd, fd, fd, fd }, &pid);

	if (err)
		return log_fail(err, "--push needs curl, which cannot be run (%s); install it",
				strerror(-err));
	waitpid(pid, NULL, 0);
	return 0;
}

static int start_curl(const struct http_request *request, int output, int messages, pid_t *pid)
{
	AUTO(close) int body = memory_file(request->body, request->body_size);
	AUTO(close) int headers = memory_file(request->headers, strlen(request->headers));
	AUTO(free)
	char *seconds = xasprintf("%.3f", (double)request->timeout_ns / NS_PER_SEC);
	/* clang-format off */
	const char *argv[32] = {
		"curl", "-q", /* no .curlrc, which could turn on tracing or redirection */
		"--silent", "--show-error", "--include", "--suppress-connect-headers", "--globoff",
		"--proto", "=http,https", "--max-time", seconds,
		"--header", HEADERS_ARGUMENT, "--header", "Expect:", "--data-binary", "@-",
		"--url", request->url,
	};
	/* clang-format on */
	const char **next = argv;

	while (*next)
		next++;
	if (request->ca_file) {
		*next++ = "--cacert";
		*next++ = request->ca_file;
	}
	if (request->certificate_file) {
		*next++ = "--cert";
		*next++ = request->certificate_file;
	}
	return spawn(argv, (int[]){ body, output, messages, headers }, pid);
}

/* Until curl closes its output, the text is full, or the request is cancelled. */
static void read_output(const struct http_request *request, int fd, struct http_reply *reply)
{
	struct pollfd fds[] = { { fd, POLLIN }, { request->cancel_fd, POLLIN } };
	uint64_t deadline_ns = monotonic_ns() + request->timeout_ns + PATIENCE_NS;
	size_t length = 0;

	while (length < sizeof(reply->text) - 1 && monotonic_ns() < deadline_ns) {
		if (poll(fds, ARRAY_SIZE(fds), 1000) <= 0)
			continue;
		if (!fds[0].revents)
			break;
		ssize_t got = read(fd, reply->text + length, sizeof(reply->text) - 1 - length);

		if (got <= 0)
			break;
		length += got;
	}
	reply->text[length] = 0;
}

static uint64_t end_curl(pid_t pid)
{
	struct rusage usage = { 0 };

	kill(pid, SIGKILL);
	wait4(pid, NULL, 0, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SEC +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

static const char *next_line(const char *text)
{
	text += strcspn(text, "\n");
	return text + (*text == '\n');
}

void http_reply__parse(struct http_reply *reply)
{
	static const char retry_after[] = "Retry-After:";
	const char *at = reply->text;

	reply->status = 0;
	reply->retry_after_s = 0;
	/* Responses numbered 1xx come before the real one. */
	while (!reply->status && !strncmp(at, "HTTP/", strlen("HTTP/"))) {
		long status = strtol(at + strcspn(at, " \n"), NULL, 10);

		reply->status = status >= 200 && status <= 999 ? (int)status : 0;
		for (; *at && *at != '\r' && *at != '\n'; at = next_line(at))
			if (!strncasecmp(at, retry_after, strlen(retry_after)))
				reply->retry_after_s = strtoull(at + strlen(retry_after), NULL, 10);
		at = next_line(at);
	}
	memmove(reply->text, at, strlen(at) + 1);
}

void http__post(const struct http_request *request, struct http_reply *reply)
{
	int ends[2] = { -1, -1 };
	int err = pipe2(ends, O_CLOEXEC) ? -errno : 0;
	AUTO(close) int output = ends[0];
	AUTO(close) int curls_output = set_aside(ends[1]);
	AUTO(close) int messages = memory_file("", 0);
	pid_t pid = 0;

	reply->status = 0;
	reply->retry_after_s = reply->cpu_ns = 0;
	err = err ?: start_curl(request, curls_output, messages, &pid);
	if (err) {
		snprintf(reply->text, sizeof(reply->text), "cannot run curl: %s", strerror(-err));
		return;
	}
	close(move_fd(&curls_output));
	read_output(request, output, reply);
	reply->cpu_ns = end_curl(pid);
	http_reply__parse(reply);
	if (reply->status)
		return;
	ssize_t length = pread(messages, reply->text, sizeof(reply->text) - 1, 0);

	if (length > 0)
		reply->text[length] = 0;
	else
		snprintf(reply->text, sizeof(reply->text), "no answer came");
}
