#include "store/debuginfod.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "store/digest.h"
#include "store/unpack.h"
#include "system/io.h"
#include "system/spawn.h"

/* After one failure that took this long, no more files are asked for. */
#define SLOW_FAILURE_NS (5 * NS_PER_SEC)
#define DEFAULT_TIMEOUT_S "30"
#define BLANKS " \t\r\n"
/* In the list of servers: those that follow count only if their files' signatures are good. */
#define ENFORCING "ima:enforcing"

struct answer {
	int status; /* a shell's, or a negative errno if the program did not run */
	char path[PATH_MAX], messages[4096];
};

static void read_text(int fd, char *text, size_t size)
{
	ssize_t got = pread(fd, text, size - 1, 0);

	text[got > 0 ? got : 0] = '\0';
}

static void ask(const struct invoker *invoker, const char *urls, const char *const *argv,
		struct answer *answer)
{
	AUTO(close) int in = scratch_file();
	AUTO(close) int out = scratch_file();
	AUTO(close) int messages = scratch_file();
	AUTO(free) char *servers = xasprintf("DEBUGINFOD_URLS=%s", urls);
	AUTO(free) char *home = invoker->home ? xasprintf("HOME=%s", invoker->home) : NULL;
	AUTO(free) char *max_size = xasprintf("DEBUGINFOD_MAXSIZE=%llu", STORE_MAX_FILE);
	const char *environment[8] = { servers, "LC_ALL=C", "DEBUGINFOD_VERBOSE",
				       "DEBUGINFOD_PROGRESS" };
	const char **next = environment + 4;

	if (!getenv("DEBUGINFOD_TIMEOUT"))
		*next++ = "DEBUGINFOD_TIMEOUT=" DEFAULT_TIMEOUT_S;
	if (!getenv("DEBUGINFOD_MAXSIZE"))
		*next++ = max_size;
	*next = home;
	answer->status = spawn_and_wait(&(struct spawn_options){ .argv = argv,
								 .fds = { in, out, messages },
								 .fd_count = 3,
								 .environment = environment,
								 .as = invoker });
	read_text(out, answer->path, sizeof(answer->path));
	answer->path[strcspn(answer->path, "\n")] = '\0';
	read_text(messages, answer->messages, sizeof(answer->messages));
}

/*
 * Clients before elfutils 0.192 take the policy for a server, and later ones may be built to ignore
 * it; both then download unsigned files. Given the policy alone, one that obeys it finds no server,
 * which is ENOSYS, and does not say that it is `not enabled`.
 */
static bool checks_signatures(const struct invoker *invoker)
{
	struct answer answer;

	ask(invoker, ENFORCING,
	    (const char *[]){ "debuginfod-find", "-v", "debuginfo", "00", NULL }, &answer);
	return answer.status < 0 || (strstr(answer.messages, strerror(ENOSYS)) &&
				     !strstr(answer.messages, "not enabled"));
}

static char *allowed_servers(const struct invoker *invoker, const char *urls)
{
	AUTO(free) char *copy = xstrdup(urls);
	char *allowed = xcalloc(strlen(urls) + 2, 1), *end = allowed, *rest;
	bool can_check = strstr(urls, ENFORCING) && checks_signatures(invoker);
	bool is_forbidden = false;

	for (char *word = strtok_r(copy, BLANKS, &rest); word;
	     word = strtok_r(NULL, BLANKS, &rest)) {
		if (!can_check && !strncmp(word, "ima:", 4))
			is_forbidden = !strcmp(word, ENFORCING) ||
				       (is_forbidden && strcmp(word, "ima:ignore"));
		else if (is_forbidden)
			log_warning(
				"%s is not asked: DEBUGINFOD_URLS puts it under " ENFORCING
				", and this debuginfod-find cannot check signatures; install one that can",
				word);
		else
			end = stpcpy(stpcpy(end, end == allowed ? "" : " "), word);
	}
	return allowed;
}

static void note_failure(struct debuginfod *client, struct answer *answer, const char *path,
			 uint64_t took_ns)
{
	if (answer->status < 0) {
		log_warning(
			"DEBUGINFOD_URLS is set, but debuginfod-find cannot be run: %s%s",
			strerror(-answer->status),
			answer->status == -ENOENT
				? "; install it, from the package debuginfod or elfutils-debuginfod-client"
				: "");
		client->given_up = true;
		return;
	}
	answer->messages[strcspn(answer->messages, "\n")] = '\0';
	/* A server that does not have the file is no news. */
	if (strstr(answer->messages, strerror(ENOENT)))
		return;
	if (strstr(answer->messages, strerror(EFBIG))) {
		log_warning(
			"the server's file for %s is not fetched: it is over DEBUGINFOD_MAXSIZE",
			path);
		return;
	}
	client->given_up = took_ns > SLOW_FAILURE_NS;
	if (!client->warned || client->given_up)
		log_warning(
			"debuginfod-find got nothing for %s (%s)%s; check or unset DEBUGINFOD_URLS",
			path, answer->messages,
			client->given_up ? ", and will not be asked again" : "");
	client->warned = true;
}

void debuginfod__offer(struct debuginfod *client, const struct invoker *invoker,
		       struct search *search)
{
	struct build_id id = build_id__unpadded(&search->wanted.build_id);
	struct build_id_text id_text = build_id__format(&id);
	const char *artifact = search->wanted.kind == WANT_DEBUG ? "debuginfo" : "executable";
	struct answer answer;

	if (!client->urls)
		client->urls = allowed_servers(invoker, getenv("DEBUGINFOD_URLS") ?: "");
	if (!client->urls[0] || client->given_up || build_id__is_digest(&id))
		return;
	uint64_t started_ns = monotonic_ns();

	log_status("Asking debuginfod for %s...", search->wanted.path);
	ask(invoker, client->urls,
	    (const char *[]){ "debuginfod-find", artifact, id_text.text, NULL }, &answer);
	log_status_clear();
	if (answer.status) {
		note_failure(client, &answer, search->wanted.path, monotonic_ns() - started_ns);
		return;
	}
	AUTO(invoker__leave) struct saved_rights rights = invoker__enter(invoker);

	if (!rights.refused)
		search__try(search, AT_FDCWD, "%s", answer.path);
}

void debuginfod__release(struct debuginfod *client)
{
	free(MOVE(client->urls));
}
