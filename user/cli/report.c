#include "cli/filters.h"
#include "cli/input.h"
#include "cli/usage.h"
#include "output/report.h"

static const char help[] =
	"Usage: truestack report [OPTIONS] [FILTERS]\n\n"
	"Shows where a recording's time went.\n\n"
	"Options:\n"
	"  -s, --sort KEYS        Any of comm,pid,tid,dso,sym,cgroup,cpu (comm,dso,sym)\n"
	"      --children         Add each row's total, with everything that it called\n"
	"      --tasks            List processes and threads\n"
	"      --mmaps            List them with their executable mappings\n"
	"      --stats            Count losses, cut stacks and unnamed frames, by reason\n"
	"      --format FORMAT    text or json (text)\n"
	"  -h, --help             Print this text\n\n" INPUT_HELP "\n" FILTER_HELP;

enum {
	OPTION_CHILDREN = OPTION_AFTER_FILTERS,
	OPTION_NO_CHILDREN,
	OPTION_TASKS,
	OPTION_MMAPS,
	OPTION_STATS,
	OPTION_FORMAT,
	OPTION_STDIO,
};

static const struct option long_options[] = {
	INPUT_LONG_OPTIONS,
	{ "sort", required_argument, NULL, 's' },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "no-children", no_argument, NULL, OPTION_NO_CHILDREN },
	{ "tasks", no_argument, NULL, OPTION_TASKS },
	{ "mmaps", no_argument, NULL, OPTION_MMAPS },
	{ "stats", no_argument, NULL, OPTION_STATS },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "stdio", no_argument, NULL, OPTION_STDIO },
	{ "help", no_argument, NULL, 'h' },
	FILTER_LONG_OPTIONS,
	{ 0 },
};

struct options {
	struct input_options input;
	struct keys keys;
	bool children, tasks, mmaps, stats, help;
	const struct report_writer *writer;
	struct filter filter;
};

static int parse_keys(const char *text, struct keys *keys)
{
	AUTO(free) char *copy = xstrdup(text);

	keys->count = 0;
	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, ",");
		enum key key;

		if (!strcmp(name, "srcline"))
			return usage_error("report",
					   "this version cannot sort by srcline; use sym");
		if (!key__parse(name, &key))
			return usage_error(
				"report",
				"unknown sort key `%s`; the keys are comm,pid,tid,dso,sym,cgroup,cpu",
				name);
		if (!keys__has(keys, key))
			keys->items[keys->count++] = key;
	}
	return 0;
}

static int parse_format(const char *text, const struct report_writer **writer)
{
	if (strcmp(text, "text") && strcmp(text, "json"))
		return usage_error("report", "unknown format `%s`; use text or json", text);
	*writer = strcmp(text, "json") ? &report_as_text : &report_as_json;
	return 0;
}

static int take_option(struct options *options, int option, char **argv)
{
	if (is_input_option(option))
		return input_options__parse(&options->input, option, argv);
	switch (option) {
	case 's':
		return parse_keys(optarg, &options->keys);
	case OPTION_FORMAT:
		return parse_format(optarg, &options->writer);
	case OPTION_CHILDREN:
	case OPTION_NO_CHILDREN:
		options->children = option == OPTION_CHILDREN;
		return 0;
	case OPTION_TASKS:
	case OPTION_MMAPS:
		options->tasks = true;
		options->mmaps |= option == OPTION_MMAPS;
		return 0;
	case OPTION_STATS:
		options->stats = true;
		return 0;
	case OPTION_STDIO:
		return 0;
	case 'h':
		options->help = true;
		return 0;
	default:
		return filter_option(&options->filter, option, argv);
	}
}

static int parse_options(int argc, char **argv, struct options *options)
{
	int option, status = 0;

	while (!status &&
	       (option = getopt_long(argc, argv, ":s:h" INPUT_SHORT_OPTIONS FILTER_SHORT_OPTIONS,
				     long_options, NULL)) != -1)
		status = take_option(options, option, argv);
	if (status)
		return status;
	if (optind < argc)
		return usage_error("report", "unexpected `%s`; name the recording with -i",
				   argv[optind]);
	if (options->stats && options->tasks)
		return usage_error("report", "--stats cannot go with --tasks or --mmaps");
	return 0;
}

/* One pass over a recording: filter, then the counts, then the view's own sink if it has one. */
struct pass {
	struct sink sink;
	struct sink *view;
	const struct options *options;
	struct input *input;
	struct catalog *catalog;
	struct stats stats;
	struct overview overview;
};

static int count_and_hand_on(struct sink *sink, const struct event *event)
{
	struct pass *pass = container_of(sink, struct pass, sink);

	pass->stats.sink.event(&pass->stats.sink, event);
	return pass->view ? pass->view->event(pass->view, event) : 0;
}

static int run_pass(struct pass *pass, struct sink *view)
{
	const struct source_info *info = input__info(pass->input);
	struct filter_sink filter;

	pass->sink.event = count_and_hand_on;
	pass->view = view;
	stats__init(&pass->stats, pass->catalog);
	int err = filter_sink__init(&filter, &pass->options->filter, info, pass->catalog,
				    &pass->sink);

	err = err ?: input__run(pass->input, pass->catalog, &filter.sink);
	stats__release(&pass->stats);
	pass->overview = (struct overview){ info, input__outcome(pass->input), &pass->stats.counts,
					    filter.seen - filter.passed };
	return err;
}

static int show_rows(struct pass *pass)
{
	struct rows rows = { .keys = pass->options->keys, .children = pass->options->children };
	AUTO(profile__free) struct profile *profile = profile__new(&rows.keys);
	AUTO(names__free) struct names *names = names__new(pass->catalog);
	int err = run_pass(pass, profile__sink(profile));

	if (err)
		return err;
	rows__build(&rows, profile, pass->catalog, names);
	pass->options->writer->rows(stdout, &pass->overview, &rows);
	rows__release(&rows);
	return 0;
}

static int show_tasks(struct pass *pass)
{
	const struct options *options = pass->options;
	const uint64_t *gaps = &input__outcome(pass->input)->damaged_chunks;
	AUTO(tasks__free) struct tasks *tasks = tasks__new(options->mmaps, gaps);
	int err = run_pass(pass, tasks__sink(tasks));

	if (!err)
		options->writer->tasks(stdout, tasks__finish(tasks, &options->filter),
				       options->mmaps);
	return err;
}

static int show_stats(struct pass *pass)
{
	int err = run_pass(pass, NULL);

	if (!err)
		pass->options->writer->stats(stdout, &pass->overview);
	return err;
}

static int report(const struct options *options)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(input__free) struct input *input = NULL;
	int err = input__open(&options->input, &input);
	struct pass pass = { .options = options, .input = input, .catalog = catalog };

	if (err)
		return err;
	if (options->stats)
		return show_stats(&pass);
	return options->tasks ? show_tasks(&pass) : show_rows(&pass);
}

int cmd_report(int argc, char **argv)
{
	struct options options = {
		.input.detail = DETAIL_NAMES,
		.keys = { { KEY_COMM, KEY_DSO, KEY_SYM }, 3 },
		.writer = &report_as_text,
	};
	int status = parse_options(argc, argv, &options);

	if (!status && options.help)
		fputs(help, stdout);
	else if (!status && report(&options))
		status = EXIT_FAILURE;
	filter__release(&options.filter);
	input_options__release(&options.input);
	return status;
}
