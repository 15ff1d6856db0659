#include "store/sandbox.h"

#include <stdlib.h>
#include <unistd.h>

int sandbox_enter(void **state)
{
	static const char *const inherited[] = { "DEBUGINFOD_URLS", "PERF_BUILDID_DIR", "SUDO_UID",
						 "TRUESTACK_CACHE", "XDG_CACHE_HOME" };
	AUTO(free) char *fixtures = fixture_path("");
	char *folder = xstrdup("/tmp/truestack-store.XXXXXX");

	*state = folder;
	for (size_t i = 0; i < ARRAY_SIZE(inherited); i++)
		unsetenv(inherited[i]);
	return !mkdtemp(folder) || chdir(folder) || setenv("HOME", folder, true) ||
	       setenv("F", fixtures, true);
}

int sandbox_leave(void **state)
{
	AUTO(free) char *folder = *state;

	shell("rm -rf %s", folder);
	return chdir("/");
}

void shell(const char *format, ...)
{
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	AUTO(free) char *command = xasprintf("set -e; put() { install -D \"$@\"; }; %s", text);

	if (system(command)) /* NOLINT(cert-env33-c) */
		fail_msg("failed: %s", text);
}
