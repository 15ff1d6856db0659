#include <errno.h>

#include "base/log.h"
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/listing_options.h"
#include "cli/usage.h"
#include "output/annotation.h"
#include "output/pager.h"
#include "profile/function_choice.h"

static const char help[] =
	"Usage: truestack annotate [FUNCTION] [-i FILE] [OPTIONS] [FILTERS]\n\n"
	"Shows a function's instructions and source lines, each with its share of the samples. A part\n"
	"of the name will do; with none, the function with the most samples is shown.\n"
	"Self is a share of the samples taken in the function. Calls is the time in what a row\n"
	"called, or in the kernel after a fault or an interrupt there, as a share of the function with\n"
	"all its calls. ^ and v mark jumps, and > where one lands.\n\n"
	"Options:\n"
	"  -s, --symbol FUNCTION  The same as FUNCTION\n"
	"      --format FORMAT    text or json (text)\n"
	"      --percent-limit N  In text, list only what has this share, and its neighbours\n"
	"  -M, --disassembler-style STYLE\n"
	"                         att or intel (att)\n"
	"      --source-dir DIR   Look for source files under this folder too\n"
	"      --no-source        Leave out the text of source lines\n"
	"      --no-pager         Write straight to the terminal\n"
	"  -h, --help             Print this text\n\n" INPUT_HELP "\n" FILTER_HELP;

enum {
	OPTION_FORMAT = OPTION_AFTER_FILTERS,
	OPTION_PERCENT_LIMIT,
	OPTION_SOURCE_DIR,
	OPTION_NO_SOURCE,
	OPTION_NO_PAGER,
	OPTION_AS_EVER, /* perf's, for what is always done */
};

static const struct option long_options[] = {
	{ "symbol", required_argument, NULL, 's' },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "percent-limit", required_argument, NULL, OPTION_PERCENT_LIMIT },
	{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
	{ "no-source", no_argument, NULL, OPTION_NO_SOURCE },
	{ "no-pager", no_argument, NULL, OPTION_NO_PAGER },
	{ "source", no_argument, NULL, OPTION_AS_EVER },
	{ "stdio", no_argument, NULL, OPTION_AS_EVER },
	{ "stdio2", no_argument, NULL, OPTION_AS_EVER },
	{ "print-line", no_argument, NULL, 'l' },
	{ "help", no_argument, NULL, 'h' },
	SYNTAX_LONG_OPTION,
	INPUT_LONG_OPTIONS,
	FILTER_LONG_OPTIONS,
	{ 0 },
};

struct options {
	struct input_options input;
	struct filter filter;
	struct listing_options listing;
	const char *function, *source_dir;
	double min_percent;
	bool as_json, no_pager, help;
};

static int set_function(struct options *options, const char *name)
{
	if (options->function)
		return usage_error(
			"annotate",
			"`%s` would be a second function; name a recording by -i, and quote a name with spaces",
			name);
	options->function = name;
	return *name ? 0 : usage_error("annotate", "the function's name is empty");
}

static int take_option(struct options *options, int option, char **argv)
{
	char *end;

	switch (option) {
	case 's':
		return set_function(options, optarg);
	case OPTION_FORMAT:
		options->as_json = !strcmp(optarg, "json");
		if (options->as_json || !strcmp(optarg, "text"))
			return 0;
		return usage_error("annotate", "unknown format `%s`; use text or json", optarg);
	case OPTION_PERCENT_LIMIT:
		options->min_percent = strtod(optarg, &end);
		if (end > optarg && !end[*end == '%'] && options->min_percent >= 0 &&
		    options->min_percent <= 100)
			return 0;
		return usage_error("annotate",
				   "--percent-limit needs a number from 0 to 100, not `%s`",
				   optarg);
	case 'M':
		return parse_syntax("annotate", &options->listing.syntax);
	case OPTION_SOURCE_DIR:
		return parse_source_dir("annotate", &options->source_dir);
	case OPTION_NO_SOURCE:
		options->listing.no_source = true;
		return 0;
	case OPTION_NO_PAGER:
		options->no_pager = true;
		return 0;
	case OPTION_AS_EVER:
	case 'l':
		return 0;
	case 'h':
		options->help = true;
		return 0;
	default:
		return is_input_option(option) ? input_options__parse(&options->input, option, argv)
					       : filter_option(&options->filter, option, argv);
	}
}

static int parse_options(int argc, char **argv, struct options *options)
{
	int option, status = 0;

	while (!status &&
	       (option = getopt_long(argc, argv, ":s:M:lh" INPUT_SHORT_OPTIONS FILTER_SHORT_OPTIONS,
				     long_options, NULL)) != -1)
		status = take_option(options, option, argv);
	while (!status && optind < argc)
		status = set_function(options, argv[optind++]);
	options->listing.no_inline = options->input.inlined == INLINED_LEFT_OUT;
	return status;
}

/* By the samples of the main counter that were taken in it. */
static uint32_t hottest_function(const struct profile *profile)
{
	uint32_t counter = profile__main_counter(profile, profile__counters(profile)), hottest = 0;
	AUTO(free) uint64_t *weights = xcalloc(profile->names.texts.texts.count, sizeof(*weights));

	for (uint32_t id = 0; id < profile->entries.count; id++) {
		uint32_t holder = profile__leaf(profile, profile__entry(profile, id).stack).holder;
		uint32_t name = names__shown(&profile->names, holder);

		if (profile__counter_of(profile, id) != counter)
			continue;
		weights[name] += profile->amounts.items[id].period;
		if (weights[name] > weights[hottest])
			hottest = name;
	}
	return hottest;
}

static void note_other_events(struct annotation *annotation, const struct profile *profile)
{
	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++) {
		const char *name = profile->totals[i].counter.name;

		if (annotation->counters >> i & 1 && strcmp(name, annotation->all.counter.name))
			annotation__note(annotation,
					 "It has samples of another event: add --event %s.", name);
	}
}

static void show(const struct options *options, const struct annotation *annotation)
{
	struct pager pager;

	if (options->as_json) {
		annotation__write_json(annotation, stdout);
		return;
	}
	pager__start(&pager, !options->no_pager);
	annotation__write_text(annotation, &pager.screen, options->min_percent);
	pager__finish(&pager);
}

static int annotate_profile(struct options *options, struct input *input,
			    const struct profile *profile)
{
	struct function_choice choice = { options->function ? 0 : hottest_function(profile) };
	int err = options->function ? choose_function(options->function, profile, &choice) : 0;

	if (err)
		return err;
	struct annotation_query query = { profile__text(profile, choice.name),
					  .counter = ANY_COUNTER };
	AUTO(annotation__free) struct annotation *annotation = annotation__count(profile, &query);
	AUTO(file_cache__free)
	struct file_cache *files = file_cache__new(
		input__finder(input),
		(struct source_search){ options->input.search.symfs, options->source_dir });

	if (!annotation)
		return log_fail(-ENOENT, "no sample is in `%s`", query.function);
	options->listing.recorded_ns = input__info(input)->start_realtime_ns;
	log_mute_warnings(true);
	annotation__list(annotation, files, &options->listing);
	log_mute_warnings(false);
	note_other_events(annotation, profile);
	show(options, annotation);
	return 0;
}

static int annotate_recording(struct options *options)
{
	const struct profile_options kept = { { { KEY_SYM, KEY_SRCLINE }, 2 }, .addresses = true };
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(input__free) struct input *input = NULL;
	struct filter_sink filter;
	int err = input__open(&options->input, &input);

	if (err)
		return err;
	AUTO(profile__free)
	struct profile *profile = profile__new(kept, input__info(input), catalog);

	err = filter_sink__init(&filter, &options->filter, input__info(input), catalog,
				&profile->sink)
		      ?: input__run(input, catalog, &filter.sink);
	if (err)
		return err;
	if (!filter.passed)
		return log_fail(-ENOENT, filter.seen ? "no sample passes the filter"
						     : "the recording has no samples");
	profile__finish(profile);
	return annotate_profile(options, input, profile);
}

int cmd_annotate(int argc, char **argv)
{
	struct options options = { .input.detail = DETAIL_INLINES };
	int status = parse_options(argc, argv, &options);

	if (!status && options.help)
		fputs(help, stdout);
	else if (!status && annotate_recording(&options))
		status = EXIT_FAILURE;
	filter__release(&options.filter);
	input_options__release(&options.input);
	return status;
}
