#include <stdlib.h>
#include <string.h>

#include "capture/checkup.h"
#include "cli/usage.h"

static const char help[] =
	"Usage: truestack doctor [--mappings tracepoints]\n\n"
	"Prints what this machine offers, and what to change for each lack. It records nothing.\n"
	"The exit status is 1 if recording is impossible.\n\n"
	"Options:\n"
	"      --mappings tracepoints  Do not try to load fentry programs\n"
	"  -h, --help                  Print this text\n";

static const struct option long_options[] = {
	{ "mappings", required_argument, NULL, 'm' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static void print_finding(const struct finding *finding)
{
	static const char *const labels[] = {
		[FINDING_GOOD] = "ok", [FINDING_LIMITS] = "note", [FINDING_BLOCKS] = "FAIL"
	};

	printf("%-4s  %-14s %s\n", labels[finding->verdict], finding->subject, finding->state);
	if (finding->remedy)
		printf("%21s%s\n", "", finding->remedy);
}

int cmd_doctor(int argc, char **argv)
{
	bool try_fentry = true;
	int option;

	while ((option = getopt_long(argc, argv, ":h", long_options, NULL)) != -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		if (option != 'm')
			return usage_bad_option(option, argv);
		try_fentry = strcmp(optarg, "tracepoints");
		if (try_fentry && strcmp(optarg, "auto"))
			return usage_error(
				"doctor", "--mappings takes auto or tracepoints, not `%s`", optarg);
	}
	if (optind < argc)
		return usage_error("doctor", "unexpected `%s`", argv[optind]);
	return checkup(try_fentry, print_finding) ? EXIT_SUCCESS : EXIT_FAILURE;
}
