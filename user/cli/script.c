/* `truestack script` is `truestack export --format script`, under the name that perf gives it. */
#include "cli/filters.h"
#include "cli/input_options.h"
#include "cli/usage.h"

static const char help[] =
	"Usage: truestack script [-i FILE] [OPTIONS] [FILTERS]\n\n"
	"Prints each sample with its stack, in the text of `perf script`.\n\n"
	"Options:\n"
	"  -o, --output FILE      Where to write (standard output)\n"
	"      --arguments        Include the commands' arguments, which may hold passwords\n"
	"  -h, --help             Print this text\n\n" INPUT_HELP "\n" FILTER_HELP;

enum {
	OPTION_ARGUMENTS = OPTION_AFTER_FILTERS
};

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "arguments", no_argument, NULL, OPTION_ARGUMENTS },
	{ "fields", required_argument, NULL, 'F' },
	{ "help", no_argument, NULL, 'h' },
	INPUT_LONG_OPTIONS,
	FILTER_LONG_OPTIONS,
	{ 0 },
};

int cmd_script(int argc, char **argv)
{
	int option;

	while ((option = getopt_long(argc, argv, ":o:hF:" INPUT_SHORT_OPTIONS FILTER_SHORT_OPTIONS,
				     long_options, NULL)) != -1) {
		if (option == '?' || option == ':')
			return usage_bad_option(option, argv);
		if (option == 'F')
			return usage_error(
				"script",
				"the fields are fixed, so leave out -F; for others, use `truestack export -o perf.data`, then `perf script -F`");
		if (option == 'h') {
			fputs(help, stdout);
			return 0;
		}
	}
	AUTO(free) char **words = xcalloc(argc + 2, sizeof(*words));

	words[0] = argv[0];
	words[1] = "--format=script";
	memcpy(words + 2, argv + 1, (argc - 1) * sizeof(*words));
	optind = 0;
	return cmd_export(argc + 1, words);
}
