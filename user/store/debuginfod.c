#include "store/debuginfod.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "store/digest.h"
#include "system/io.h"
#include "system/child.h"

/* After one failure that took this long, no more files are asked for. */
#define SLOW_FAILURE_NS (5 * NS_PER_SEC)
#define DEFAULT_TIMEOUT_S 30

struct request {
	struct debuginfod *client;
	const struct cache *cache;
	struct search *search;
	const char *artifact;
	struct build_id_text id;
	char timeout_s[24], max_size[24];
};

static __attribute__((noreturn)) void become(const struct request *request, const char *const *argv,
					     int out, int errors)
{
	const struct invoker *invoker = cache__invoker(request->cache);
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (dup2(out, STDOUT_FILENO) < 0 || dup2(errors, STDERR_FILENO) < 0 ||
	    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0 ||
	    (invoker->account && account__become(invoker->account)))
		_exit(STATUS_CANNOT_RUN);
	if (invoker->home)
		setenv("HOME", invoker->home, true);
	setenv("LC_ALL", "C", true);
	setenv("DEBUGINFOD_TIMEOUT", request->timeout_s, true);
	setenv("DEBUGINFOD_MAXSIZE", request->max_size, false);
	unsetenv("DEBUGINFOD_VERBOSE");
	unsetenv("DEBUGINFOD_PROGRESS");
	execvp(argv[0], (char *const *)argv);
	_exit(STATUS_NOT_FOUND);
}

static void read_first_line(int fd, char *text, size_t size)
{
	ssize_t got = pread(fd, text, size - 1, 0);

	text[got > 0 ? got : 0] = '\0';
	text[strcspn(text, "\n")] = '\0';
}

static void note_failure(const struct request *request, const char *program, int errors,
			 uint64_t took_ns)
{
	struct debuginfod *client = request->client;
	char why[256];

	read_first_line(errors, why, sizeof(why));
	/* A server that does not have the file is no news. */
	if (strstr(why, "No such file") || strstr(why, "error: 404") || strstr(why, "curl: (37)"))
		return;
	client->given_up = took_ns > SLOW_FAILURE_NS;
	if (!client->warned || client->given_up)
		log_warning(
			"%s could not fetch the %s of %s (%s)%s; check or unset DEBUGINFOD_URLS",
			program, request->artifact, request->search->wanted.path, why,
			client->given_up ? ", and will not be asked again" : "");
	client->warned = true;
}

/* A scratch file with the program's output. -ENOEXEC if there is no such program. */
static int run(const struct request *request, const char *const *argv)
{
	AUTO(close) int out = scratch_file();
	AUTO(close) int errors = scratch_file();
	uint64_t started_ns = monotonic_ns();
	pid_t pid = out < 0 || errors < 0 ? -1 : fork();
	int status;

	if (!pid)
		become(request, argv, out, errors);
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return -errno;
	if (!status)
		return move_fd(&out);
	if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_NOT_FOUND)
		return -ENOEXEC;
	note_failure(request, argv[0], errors, monotonic_ns() - started_ns);
	return -ENOENT;
}

static void ask_client(const struct request *request)
{
	const char *argv[] = { "debuginfod-find", request->artifact, request->id.text, NULL };
	AUTO(close) int out = run(request, argv);
	char path[PATH_MAX];

	request->client->use_curl = out == -ENOEXEC;
	if (out < 0)
		return;
	read_first_line(out, path, sizeof(path));
	AUTO(invoker__leave)
	struct saved_rights rights = invoker__enter(cache__invoker(request->cache));

	if (!rights.refused)
		search__try(request->search, AT_FDCWD, "%s", path);
}

static void keep(const struct request *request)
{
	struct stored_file file = { .fd = request->search->fd };

	stored_file__name(&file, request->search->wanted.path);
	int err = stored_file__identify(&file) ?: stored_file__hash(&file);
	int result = err ?: cache__add(request->cache, &file);

	if (result < 0)
		log_warning("cannot keep %s in %s: %s", file.name, cache__path(request->cache),
			    cache_error(result));
}

static void ask_server(const struct request *request, const char *server)
{
	int length = strlen(server) - (server[strlen(server) - 1] == '/');
	AUTO(free)
	char *url = xasprintf("%.*s/buildid/%s/%s", length, server, request->id.text,
			      request->artifact);
	/* clang-format off */
	const char *argv[] = {
		"curl", "--disable", "--silent", "--show-error", "--fail", "--globoff",
		"--location", "--proto", "=http,https,file", "--proto-redir", "=http,https",
		"--connect-timeout", request->timeout_s, "--speed-time", request->timeout_s,
		"--speed-limit", "1000", "--max-filesize", request->max_size, "--url", url, NULL
	};
	/* clang-format on */
	enum fit before = request->search->fit;
	int fd = run(request, argv);

	if (fd == -ENOEXEC) {
		log_warning(
			"DEBUGINFOD_URLS is set, but using it needs debuginfod-find or curl; install one");
		request->client->given_up = true;
	}
	search__offer(request->search, fd);
	if (request->search->fit > before)
		keep(request);
}

static void ask_servers(const struct request *request, const char *urls)
{
	AUTO(free) char *copy = xstrdup(urls);

	for (char *rest = copy, *server; (server = strsep(&rest, " \t\n"));) {
		/* The list may also hold policies, such as `ima:enforcing`. */
		if (server[0] && strncmp(server, "ima:", 4) && !request->client->given_up &&
		    !search__is_done(request->search))
			ask_server(request, server);
	}
}

void debuginfod__offer(struct debuginfod *client, const struct cache *cache, struct search *search)
{
	const char *urls = getenv("DEBUGINFOD_URLS") ?: "";
	struct build_id id = build_id__unpadded(&search->wanted.build_id);
	struct request request = { client, cache, search,
				   search->wanted.kind == WANT_DEBUG ? "debuginfo" : "executable",
				   build_id__format(&id) };
	uint64_t timeout_s;

	if (!urls[strspn(urls, " \t\n")] || client->given_up || build_id__is_digest(&id))
		return;
	if (parse_u64(getenv("DEBUGINFOD_TIMEOUT") ?: "", &timeout_s))
		timeout_s = DEFAULT_TIMEOUT_S;
	snprintf(request.timeout_s, sizeof(request.timeout_s), "%lu", timeout_s);
	snprintf(request.max_size, sizeof(request.max_size), "%llu", STORE_MAX_FILE);
	log_status("Asking debuginfod for %s...", search->wanted.path);
	if (!client->use_curl)
		ask_client(&request);
	if (client->use_curl)
		ask_servers(&request, urls);
	log_status_clear();
}
