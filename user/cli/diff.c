#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/usage.h"
#include "output/diff.h"
#include "profile/comparison_feed.h"
#include "profile/comparison_rows.h"
#include "system/outfile.h"

static const char help[] =
	"Usage: truestack diff BEFORE AFTER [OPTIONS] [FILTERS]\n\n"
	"Shows what got slower and faster between two recordings, matched by name, and marks the\n"
	"changes that are within sampling noise.\n\n"
	"Options:\n"
	"  -s, --sort KEYS        Match by any of comm,cgroup,dso,sym (sym)\n"
	"      --children         Compare totals, with everything that a function called\n"
	"      --normalize MODE   none, duration or share: what to make equal first (none)\n"
	"      --confidence PERCENT\n"
	"                         The chance that noise alone marks nothing (99)\n"
	"      --threshold PERCENT\n"
	"                         Exit with 1 if anything is slower by this much of BEFORE's total\n"
	"      --all              List every row, not only the largest of those within noise\n"
	"      --arguments        Include the commands' arguments, which may hold passwords\n"
	"      --format FORMAT    text, json or html (by the ending of -o, else text)\n"
	"  -o, --output FILE      Where to write (standard output)\n"
	"  -h, --help             Print this text\n\n" INPUT_HELP
	"Here the first input is BEFORE and the second AFTER; only a folder is merged.\n\n" FILTER_HELP;

enum {
	OPTION_CHILDREN = OPTION_AFTER_FILTERS,
	OPTION_NORMALIZE,
	OPTION_CONFIDENCE,
	OPTION_THRESHOLD,
	OPTION_ALL,
	OPTION_ARGUMENTS,
	OPTION_FORMAT,
};

static const struct option long_options[] = {
	{ "sort", required_argument, NULL, 's' },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "normalize", required_argument, NULL, OPTION_NORMALIZE },
	{ "confidence", required_argument, NULL, OPTION_CONFIDENCE },
	{ "threshold", required_argument, NULL, OPTION_THRESHOLD },
	{ "all", no_argument, NULL, OPTION_ALL },
	{ "arguments", no_argument, NULL, OPTION_ARGUMENTS },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	INPUT_LONG_OPTIONS,
	FILTER_LONG_OPTIONS,
	{ 0 },
};

struct options {
	struct input_options input;
	struct filter filter;
	struct comparison_options comparison;
	const char *format, *output;
	bool all_rows, help;
};

static int parse_keys(struct keys *keys)
{
	AUTO(free) char *copy = xstrdup(optarg);

	keys->count = 0;
	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, ",");
		enum key key;

		if (!key__parse(name, &key) ||
		    (key != KEY_COMM && key != KEY_CGROUP && key != KEY_DSO && key != KEY_SYM))
			return usage_error(
				"diff",
				"cannot match by `%s`; the keys that two runs share are comm,cgroup,dso,sym",
				name);
		if (!keys__has(keys, key))
			keys->items[keys->count++] = key;
	}
	return 0;
}

static int parse_normalize(enum normalize *normalize)
{
	for (*normalize = 0; *normalize < NORMALIZE_COUNT; (*normalize)++)
		if (!strcmp(optarg, normalize__name(*normalize)))
			return 0;
	return usage_error("diff", "--normalize takes none, duration or share, not `%s`", optarg);
}

static int parse_percent(const char *flag, double least, double most, double *share)
{
	char *end;
	double percent = strtod(optarg, &end);

	*share = percent / 100;
	if (end > optarg && !end[*end == '%'] && percent >= least && percent <= most)
		return 0;
	return usage_error("diff", "%s takes a percentage from %g to %.9g, not `%s`", flag, least,
			   most, optarg);
}

static int take_option(struct options *options, int option, char **argv)
{
	struct comparison_options *comparison = &options->comparison;

	switch (option) {
	case 's':
		return parse_keys(&comparison->keys);
	case OPTION_NORMALIZE:
		return parse_normalize(&comparison->normalize);
	case OPTION_CONFIDENCE:
		return parse_percent("--confidence", 50, 99.9999, &comparison->confidence);
	case OPTION_THRESHOLD:
		return parse_percent("--threshold", 0, 100000, &comparison->threshold);
	case OPTION_CHILDREN:
		comparison->children = true;
		return 0;
	case OPTION_ALL:
		options->all_rows = true;
		return 0;
	case OPTION_ARGUMENTS:
		options->input.no_arguments = false;
		return 0;
	case OPTION_FORMAT:
		options->format = optarg;
		return 0;
	case 'o':
		options->output = optarg;
		return 0;
	case 'h':
		options->help = true;
		return 0;
	case 1: /* an operand, in its place among the -i options */
		return input_options__parse(&options->input, 'i', argv);
	default:
		return is_input_option(option) ? input_options__parse(&options->input, option, argv)
					       : filter_option(&options->filter, option, argv);
	}
}

static bool is_format(const char *name)
{
	return !strcmp(name, "text") || !strcmp(name, "json") || !strcmp(name, "html");
}

static bool overwrites(const char *output, const char *input)
{
	struct stat out, in;
	AUTO(free) char *untimed = xstrndup(input, (strrchr(input, '@') ?: input) - input);
	bool exists = strcmp(input, "-") ? !stat(input, &in) || !stat(untimed, &in)
					 : !fstat(STDIN_FILENO, &in);

	return exists && S_ISREG(in.st_mode) && strcmp(output, "-") && !stat(output, &out) &&
	       in.st_ino == out.st_ino && in.st_dev == out.st_dev;
}

static int check_options(struct options *options)
{
	const char *ending = strrchr(options->output, '.');
	const char **paths = options->input.paths.items;

	if (options->input.paths.count != SIDE_COUNT) {
		usage_error("diff", "name two recordings: BEFORE and AFTER");
		return EXIT_USAGE;
	}
	if (!strcmp(paths[BEFORE], "-") && !strcmp(paths[AFTER], "-"))
		return usage_error("diff", "only one recording can come from standard input");
	if (overwrites(options->output, paths[BEFORE]) || overwrites(options->output, paths[AFTER]))
		return usage_error("diff", "%s is one of the recordings; choose another -o",
				   options->output);
	if (!options->format)
		options->format = ending && is_format(ending + 1) ? ending + 1 : "text";
	if (!is_format(options->format))
		return usage_error("diff", "unknown format `%s`; use text, json or html",
				   options->format);
	options->comparison.with_trees = !strcmp(options->format, "html");
	return 0;
}

static int parse_options(int argc, char **argv, struct options *options)
{
	int option, status = 0;

	while (!status &&
	       (option = getopt_long(argc, argv, "-:s:o:h" INPUT_SHORT_OPTIONS FILTER_SHORT_OPTIONS,
				     long_options, NULL)) != -1)
		status = take_option(options, option, argv);
	for (; !status && optind < argc; optind++)
		vec_push(&options->input.paths, argv[optind]);
	return status || options->help ? status : check_options(options);
}

static int open_side(struct input_options *options, const char **path, struct input **out,
		     struct compared_recording *recording)
{
	options->paths.items = path;
	options->paths.count = 1;
	int err = input__open(options, out);

	if (!err)
		*recording = (struct compared_recording){ *path, input__info(*out),
							  input__outcome(*out) };
	return err;
}

/* Lost samples are time that seems not to have been spent. */
static void warn_of_losses(struct comparison *comparison,
			   const struct compared_recording *recording)
{
	double factor = compared_recording__loss_factor(recording);
	uint64_t lost_waits = recording->counts.losses[LOSS_WAITS];

	if (factor > 1)
		comparison__warn(
			comparison,
			"%s lacks %.1f%% of its samples; its amounts are scaled up to make up for them",
			recording->path, 100 - 100 / factor);
	if (lost_waits)
		comparison__warn(comparison, "%s lost %lu waits, so it waited longer than it shows",
				 recording->path, lost_waits);
}

static int read_side(struct input *input, const struct filter *filter, struct comparison_feed *feed,
		     enum side side, struct comparison *comparison)
{
	struct compared_recording *recording = &comparison->recordings[side];
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	struct filter_sink sink;
	int err = filter_sink__init(&sink, filter, recording->info, catalog,
				    comparison_feed__sink(feed, side, catalog));

	err = err ?: input__run(input, catalog, &sink.sink);
	if (err)
		return err;
	uint64_t from_ns = max_u64(sink.from_ns, recording->info->start_ns);
	uint64_t to_ns = min_u64(sink.to_ns, recording->outcome->end_ns);

	recording->duration_ns = from_ns && to_ns > from_ns ? to_ns - from_ns : 0;
	recording->unfiltered_samples =
		recording->counts.samples + sink.seen - sink.passed - sink.waits_dropped;
	warn_of_losses(comparison, recording);
	return 0;
}

static int write_result(const struct options *options, const struct comparison *comparison)
{
	AUTO(outfile__free) struct outfile *file = NULL;
	int err = outfile__open(options->output, (struct outfile_options){ 0 }, &file);

	if (err)
		return err;
	FILE *out = outfile__stream(file);

	if (!options->input.no_arguments)
		outfile__make_private(file);
	if (!strcmp(options->format, "html"))
		diff_as_html(out, comparison);
	else if (!strcmp(options->format, "json"))
		diff_as_json(out, comparison);
	else
		diff_as_text(out, comparison, options->all_rows);
	return outfile__publish(file);
}

static int diff(const struct options *options)
{
	struct comparison comparison = { .options = options->comparison };
	struct input_options sides[SIDE_COUNT] = { options->input, options->input };
	struct compared_recording *recordings = comparison.recordings;
	const char **paths = options->input.paths.items;
	AUTO(input__free) struct input *before = NULL;
	AUTO(input__free) struct input *after = NULL;
	AUTO(comparison_feed__free) struct comparison_feed *feed = NULL;

	if (open_side(&sides[BEFORE], &paths[BEFORE], &before, &recordings[BEFORE]) ||
	    open_side(&sides[AFTER], &paths[AFTER], &after, &recordings[AFTER]) ||
	    comparison_feed__new(&comparison, &feed) ||
	    read_side(before, &options->filter, feed, BEFORE, &comparison) ||
	    read_side(after, &options->filter, feed, AFTER, &comparison))
		return EXIT_FAILURE;
	comparison__add_rows(&comparison);
	if (comparison__judge(&comparison) || write_result(options, &comparison))
		return EXIT_FAILURE;
	diff_log_failures(&comparison);
	return comparison.fails ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_diff(int argc, char **argv)
{
	struct options options = {
		.input = { .detail = DETAIL_NAMES, .no_arguments = true },
		.comparison = { .keys = { { KEY_SYM }, 1 }, .confidence = 0.99, .threshold = -1 },
		.output = "-",
	};
	int status = parse_options(argc, argv, &options);

	if (!status && options.help)
		fputs(help, stdout);
	else if (!status)
		status = diff(&options);
	filter__release(&options.filter);
	input_options__release(&options.input);
	return status;
}
