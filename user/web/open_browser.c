#include "web/open_browser.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "system/spawn.h"

#define MAX_WORDS 32

struct changes {
	char **items;
	size_t count, capacity;
};

/* sudo has replaced or removed what leads to the user's desktop. */
static void restore_session(struct changes *changes, const struct invoker *invoker)
{
	const struct account *account = invoker->account;
	AUTO(free) char *runtime = xasprintf("/run/user/%u", account->uid);

	if (invoker->home)
		vec_push(changes, xasprintf("HOME=%s", invoker->home));
	if (account->name) {
		vec_push(changes, xasprintf("USER=%s", account->name));
		vec_push(changes, xasprintf("LOGNAME=%s", account->name));
	}
	if (!access(runtime, F_OK))
		vec_push(changes, xasprintf("XDG_RUNTIME_DIR=%s", runtime));
}

/* Words, of which `%s` is the address. Without one, the address comes last. */
static pid_t start(char *command, const char *url, const struct spawn_options *options)
{
	const char *words[MAX_WORDS + 2] = { 0 };
	struct spawn_options own = *options;
	size_t count = 0;
	bool has_url = false;
	char *rest;

	for (char *word = strtok_r(command, " ", &rest); word && count < MAX_WORDS;
	     word = strtok_r(NULL, " ", &rest)) {
		has_url |= !strcmp(word, "%s");
		words[count++] = strcmp(word, "%s") ? word : url;
	}
	words[count] = has_url ? NULL : url;
	own.argv = words;
	return spawn(&own);
}

bool open_browser(const char *url, const struct invoker *invoker)
{
	const char *chosen = getenv("BROWSER") ?: "";

	/* Without a display, xdg-open would start a text browser in this terminal. */
	if (!*chosen && !*(getenv("DISPLAY") ?: "") && !*(getenv("WAYLAND_DISPLAY") ?: ""))
		return false;
	AUTO(free) char *commands = xstrdup(*chosen ? chosen : "xdg-open");
	AUTO(close) int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct changes changes = { 0 };
	pid_t pid = -1;

	if (invoker->account)
		restore_session(&changes, invoker);
	vec_push(&changes, NULL);
	const struct spawn_options options = { .fds = { null, null, null },
					       .fd_count = 3,
					       .environment = (const char *const *)changes.items,
					       .as = invoker,
					       .in_own_group = true };

	/* $BROWSER may list several, to be tried in turn. */
	for (char *rest = commands; rest && pid < 0;)
		pid = start(strsep(&rest, ":"), url, &options);
	vec_for_each(change, &changes)
		free(*change);
	vec_free(&changes);
	if (pid < 0)
		log_warning("cannot start %s: %s; name a browser in $BROWSER",
			    *chosen ? chosen : "xdg-open", strerror(-pid));
	return pid >= 0;
}
