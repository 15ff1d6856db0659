#include "fleet/http.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/vec.h"
#include "system/io.h"
#include "system/spawn.h"

/* curl's descriptors are the body, its output, its messages, and the headers. */
#define HEADERS_ARGUMENT "@/proc/self/fd/3"
/* Beyond curl's own time limit. */
#define PATIENCE_NS (5 * NS_PER_SEC)

static int memory_file(const void *bytes, size_t size)
{
	AUTO(close) int fd = memfd_create("truestack-push", MFD_CLOEXEC);
	int err = fd < 0 ? -errno : write_all(fd, bytes, size);

	return err ?: lseek(fd, 0, SEEK_SET) ? -errno : move_fd(&fd);
}

int http__check(const char *flag)
{
	AUTO(close) int fd = memory_file("", 0);
	int status = spawn_and_wait(&(struct spawn_options){
		.argv = (const char *[]){ "curl", "-q", "--version", NULL },
		.fds = { fd, fd, fd },
		.fd_count = 3 });

	if (status < 0)
		return log_fail(status, "%s needs curl, which cannot be run (%s)%s", flag,
				strerror(-status), status == -ENOENT ? "; install it" : "");
	return 0;
}

/* curl would take what follows a colon for the key's password. */
static char *escape_colons(const char *path)
{
	char *escaped = xcalloc(strlen(path) + 1, 2), *to = escaped;

	for (; *path; *to++ = *path++)
		if (*path == ':' || *path == '\\')
			*to++ = '\\';
	return escaped;
}

static pid_t start_curl(const struct http_request *request, int output, int messages)
{
	AUTO(close) int body = memory_file(request->body, request->body_size);
	AUTO(close) int headers = memory_file(request->headers, strlen(request->headers));
	AUTO(free)
	char *seconds = xasprintf("%.3f", (double)request->timeout_ns / NS_PER_SEC);
	AUTO(free)
	char *certificate =
		request->certificate_file ? escape_colons(request->certificate_file) : NULL;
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
	if (certificate) {
		*next++ = "--cert";
		*next++ = certificate;
	}
	if (request->key_file) {
		*next++ = "--key";
		*next++ = request->key_file;
	}
	/* Ctrl-C leaves the last interval its chance. */
	return spawn(&(struct spawn_options){ .argv = argv,
					      .fds = { body, output, messages, headers },
					      .fd_count = 4,
					      .in_own_group = true });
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
	reply->size = length;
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

/* NULL unless the line is that header. */
static const char *value_of(const char *line, const char *header)
{
	if (strncasecmp(line, header, strlen(header)))
		return NULL;
	return line + strlen(header) + strspn(line + strlen(header), " \t");
}

/* It is a number of seconds, or a date. */
static uint64_t seconds_to_wait(const char *value)
{
	struct tm date = { 0 };

	if (!strptime(value, "%a, %d %b %Y %H:%M:%S GMT", &date))
		return *value == '-' ? 0 : strtoull(value, NULL, 10);
	time_t seconds = timegm(&date) - (time_t)(realtime_ns() / NS_PER_SEC);

	return seconds > 0 ? seconds : 0;
}

static void take_header(struct http_reply *reply, const char *line)
{
	const char *wait = value_of(line, "Retry-After:"), *type = value_of(line, "Content-Type:");

	if (wait)
		reply->retry_after_s = seconds_to_wait(wait);
	if (type &&
	    (value_of(type, "application/x-protobuf") || value_of(type, "application/proto")))
		reply->type = BODY_PROTOBUF;
	else if (type)
		reply->type = value_of(type, "text/html") ? BODY_HTML : BODY_OTHER;
}

void http_reply__parse(struct http_reply *reply)
{
	const char *at = reply->text;

	reply->status = 0;
	reply->retry_after_s = 0;
	reply->type = BODY_OTHER;
	/* Responses numbered 1xx come before the real one. */
	while (!reply->status && !strncmp(at, "HTTP/", strlen("HTTP/"))) {
		long status = strtol(at + strcspn(at, " \n"), NULL, 10);

		reply->status = status >= 200 && status <= 999 ? (int)status : 0;
		for (; *at && *at != '\r' && *at != '\n'; at = next_line(at))
			if (reply->status)
				take_header(reply, at);
		at = next_line(at);
	}
	reply->size -= at - reply->text;
	memmove(reply->text, at, reply->size + 1);
}

void http__post(const struct http_request *request, struct http_reply *reply)
{
	int ends[2] = { -1, -1 };
	int err = pipe2(ends, O_CLOEXEC) ? -errno : 0;
	AUTO(close) int output = ends[0];
	AUTO(close) int curls_output = ends[1];
	AUTO(close) int messages = memory_file("", 0);
	pid_t pid = err ?: start_curl(request, curls_output, messages);

	memset(reply, 0, sizeof(*reply));
	if (pid < 0) {
		snprintf(reply->text, sizeof(reply->text), "cannot run curl: %s", strerror(-pid));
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
