#include "scenario.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/wait.h>

#include "workload.h"

static const char *folder;

const char *workload_path(const char *name)
{
	static char path[PATH_MAX];

	CHECK(snprintf(path, sizeof(path), "%s/%s", folder, name) < (int)sizeof(path));
	return path;
}

static void run_scenario(const struct scenario *entry, const char *name)
{
	while (entry->name && strcmp(entry->name, name) != 0)
		entry++;
	if (!entry->name)
		errx(2, "no scenario '%s'", name);
	name_thread(name);
	entry->run();
}

int run_scenarios(const struct scenario *table, int argc, char **argv)
{
	folder = dirname(argv[0]);
	if (argc == 2) {
		run_scenario(table, argv[1]);
		return 0;
	}
	/* Some scenarios leave orphans, which must finish too. */
	CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
	for (int i = 1; i < argc; i++) {
		pid_t child = fork();
		int status;

		CHECK(child >= 0);
		if (child == 0) {
			run_scenario(table, argv[i]);
			return 0;
		}
		while (wait(&status) > 0) {
			if (status != 0)
				errx(1, "%s ended with wait status %#x", argv[i], status);
		}
	}
	return 0;
}
