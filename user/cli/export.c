#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/usage.h"
#include "output/folded.h"
#include "output/stream.h"

static const char help[] =
	"Usage: truestack export --format FORMAT [OPTIONS] [FILTERS]\n\n"
	"Converts a recording for other tools.\n\n"
	"Options:\n"
	"      --format FORMAT    folded: a line for each stack, for flamegraph.pl\n"
	"  -o, --output FILE      Where to write (standard output)\n"
	"  -h, --help             Print this text\n\n" INPUT_HELP "\n" FILTER_HELP;

enum {
	OPTION_FORMAT = OPTION_AFTER_FILTERS
};

static const struct option long_options[] = {
	INPUT_LONG_OPTIONS,
	{ "output", required_argument, NULL, 'o' },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "help", no_argument, NULL, 'h' },
	FILTER_LONG_OPTIONS,
	{ 0 },
};

struct options {
	struct input_options input;
	const char *output, *format;
	bool help;
	struct filter filter;
};

static bool is_same_file(const char *input, const char *output)
{
	struct stat in, out;

	if (strcmp(input, "-") ? stat(input, &in) : fstat(STDIN_FILENO, &in))
		return false;
	return strcmp(output, "-") && !stat(output, &out) && S_ISREG(out.st_mode) &&
	       in.st_dev == out.st_dev && in.st_ino == out.st_ino;
}

static bool would_overwrite_input(const struct options *options)
{
	vec_for_each(path, &options->input.paths)
		if (is_same_file(*path, options->output))
			return true;
	return !options->input.paths.count && is_same_file(DEFAULT_RECORDING, options->output);
}

static int check_options(const struct options *options)
{
	if (!options->format)
		return usage_error("export", "say which format to write: --format folded");
	if (strcmp(options->format, "folded"))
		return usage_error("export", "this version cannot write `%s`; use --format folded",
				   options->format);
	if (would_overwrite_input(options))
		return usage_error("export", "%s is the recording itself; choose another -o",
				   options->output);
	return 0;
}

static int parse_options(int argc, char **argv, struct options *options)
{
	int option;

	while ((option = getopt_long(argc, argv, ":o:h" INPUT_SHORT_OPTIONS FILTER_SHORT_OPTIONS,
				     long_options, NULL)) != -1) {
		if (option == 'o')
			options->output = optarg;
		else if (option == OPTION_FORMAT)
			options->format = optarg;
		else if (option == 'h')
			options->help = true;
		else if (is_input_option(option)
				 ? input_options__parse(&options->input, option, argv)
				 : filter_option(&options->filter, option, argv))
			return EXIT_USAGE;
	}
	if (optind < argc)
		return usage_error("export", "unexpected `%s`; name the recording with -i",
				   argv[optind]);
	return options->help ? 0 : check_options(options);
}

/* Counts of different events must not be added up, so only the first with samples is written. */
static uint32_t choose_counter(const struct profile *profile, const struct source_info *info)
{
	uint32_t chosen = 0, candidates = 0;

	for (uint32_t counter = SOURCE_MAX_COUNTERS; counter--;) {
		if (profile__samples(profile, counter)) {
			chosen = counter;
			candidates++;
		}
	}
	if (candidates > 1)
		log_warning("the recording has several events; writing %s, which --event changes",
			    info->counters[chosen]);
	return chosen;
}

static int close_output(FILE *out, const char *path)
{
	int err = stream_flush(out, path);

	if (fclose(out) && !err)
		return log_fail(-errno, "cannot write to %s: %s", path, strerror(errno));
	return err;
}

/* The output is opened last, so that a bad input leaves an earlier export as it was. */
static int export(const struct options *options)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(profile__free)
	struct profile *profile = profile__new(&(struct keys){ { KEY_COMM }, 1 });
	AUTO(names__free) struct names *names = names__new(catalog);
	AUTO(input__free) struct input *input = NULL;
	struct filter_sink filter;
	int err = input__open(&options->input, &input);

	if (err)
		return err;
	err = filter_sink__init(&filter, &options->filter, input__info(input), catalog,
				profile__sink(profile));
	err = err ?: input__run(input, catalog, &filter.sink);
	if (err)
		return err;
	if (!filter.passed)
		log_warning(filter.seen ? "no sample passes the filter"
					: "the recording has no samples");
	FILE *out = strcmp(options->output, "-") ? fopen(options->output, "we") : stdout;

	if (!out)
		return log_fail(-errno, "cannot create %s: %s; choose another -o", options->output,
				strerror(errno));
	folded_write(out, profile, choose_counter(profile, input__info(input)), catalog, names);
	return out == stdout ? 0 : close_output(out, options->output);
}

int cmd_export(int argc, char **argv)
{
	struct options options = { .input.detail = DETAIL_INLINES, .output = "-" };
	int status = parse_options(argc, argv, &options);

	if (!status && options.help)
		fputs(help, stdout);
	else if (!status && export(&options))
		status = EXIT_FAILURE;
	filter__release(&options.filter);
	input_options__release(&options.input);
	return status;
}
