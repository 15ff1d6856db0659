#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/near_words.h"
#include "cli/perf_commands.h"
#include "cli/usage.h"
#include "output/stream.h"
#include "system/io.h"

#define MIN_DESCRIPTORS 32

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

static const struct command commands[] = {
	{ "record", cmd_record, "Profile the machine, a process or a command into a file" },
	{ "report", cmd_report, "Show where a recording's time went" },
	{ "annotate", cmd_annotate, "Show where in one function the time went, by instruction" },
	{ "view", cmd_view, "Open a recording in the browser, with source and instructions" },
	{ "script", cmd_script, "Print each sample with its stack, as `perf script` does" },
	{ "export", cmd_export, "Convert a recording for other tools" },
	{ "events", cmd_events, "Print forks, execs, renames and mappings, live or from a file" },
	{ "top", cmd_top, "Watch where the time goes, live or in a recording" },
	{ "diff", cmd_diff, "Show what got slower and faster between two recordings" },
	{ "archive", cmd_archive, "Pack a recording with the files that it needs" },
	{ "cache", cmd_cache, "Manage the cache of binaries by build-id" },
	{ "agent", cmd_agent, "Profile without end, into a folder or to Pyroscope" },
	{ "doctor", cmd_doctor, "Check what this machine offers, and say what to change" },
};

static void print_help(FILE *out)
{
	fputs("Usage: truestack COMMAND [OPTIONS]\n\n"
	      "A system-wide Linux profiler with whole stacks and right names.\n\n"
	      "Commands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
	fputs("\nOptions:\n"
	      "  -h, --help     Print this text; `truestack help COMMAND` describes a command\n"
	      "  -V, --version  Print the version\n\n"
	      "Example:\n"
	      "  sudo truestack record -- make\n"
	      "  truestack report\n",
	      out);
}

static int refuse_command(const char *word)
{
	const char *advice = perf_command_advice(word);
	struct near_words near = { word };

	if (advice)
		return usage_error("", "there is no `truestack %s`; %s", word, advice);
	if (*word == '-')
		return usage_error("", "unknown option `%s`", word);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		near_words__offer(&near, commands[i].name);
	AUTO(free) char *hint = near_words__hint(&near, "");

	return usage_error("", "unknown command `%s`%s", word, hint);
}

static int run_command(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	return refuse_command(argv[0]);
}

static bool is_help(const char *word)
{
	return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("truestack " STRINGIFY(TRUESTACK_VERSION));
		return EXIT_SUCCESS;
	}
	if (!is_help(argv[1]))
		return run_command(argc - 1, argv + 1);
	if (argc > 2 && !is_help(argv[2]))
		return run_command(2, (char *[]){ argv[2], "--help", NULL });
	print_help(stdout);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	/* With fewer, probes of the system fail, and would be taken for its answers. */
	if (descriptor_limit() < MIN_DESCRIPTORS)
		return log_fail(EXIT_FAILURE,
				"only %lu files may be open; raise the limit with `ulimit -n`",
				descriptor_limit());
	int status = dispatch(argc, argv);

	if (stream_flush(stdout, "standard output") && !status)
		return EXIT_FAILURE;
	return status;
}
