#include <malloc.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/listing_options.h"
#include "cli/live.h"
#include "cli/usage.h"
#include "tui/viewer.h"

#define HISTORY_LIMIT (32 * MIB)
#define CATALOG_LIMIT (16 * MIB)
#define MIN_INTERVAL_NS (100 * NS_PER_MS)
#define MAX_INTERVAL_NS (3600 * NS_PER_SEC)

static const char help[] =
	"Usage: truestack top [TARGET] [OPTIONS] [-- COMMAND...]\n"
	"       truestack top -i FILE [OPTIONS]\n\n"
	"Shows where the time goes, live, which needs root, or in a recording. ? lists the keys.\n\n" TARGET_HELP
	"With -i, the target and -e choose among the recording's samples.\n"
	"\nOptions:\n"
	"      --view VIEW         processes, threads, cgroups, objects or functions (functions)\n"
	"      --children          Sort by total, with everything that a function called\n"
	"  -d, --delay SECONDS     Time between updates (1)\n"
	"      --window SECONDS    Show the samples of this long (10; with COMMAND, all)\n"
	"      --source-dir DIR    Look for source files under this folder too\n"
	"  -M, --disassembler-style STYLE\n"
	"                          att or intel, for the instructions that `a` shows (att)\n"
	"      --comm NAMES        Only threads with these names\n"
	"      --dso NAMES         Only samples taken in these objects\n"
	"      --time FROM,TO      Only samples of this time, as in `report`\n" SAMPLING_HELP
		LIVE_HELP "  -h, --help              Print this text\n\n" INPUT_HELP;

/* Above the numbers of the live options, and so of the filters. */
enum {
	OPTION_VIEW = OPTION_AFTER_LIVE,
	OPTION_CHILDREN,
	OPTION_WINDOW,
	OPTION_COMM,
	OPTION_DSO,
	OPTION_SOURCE_DIR,
};

static const char short_options[] =
	"+:d:hgM:" INPUT_SHORT_OPTIONS LIVE_SHORT_OPTIONS SAMPLING_SHORT_OPTIONS;
static const struct option long_options[] = {
	{ "view", required_argument, NULL, OPTION_VIEW },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "delay", required_argument, NULL, 'd' },
	{ "window", required_argument, NULL, OPTION_WINDOW },
	{ "comm", required_argument, NULL, OPTION_COMM },
	{ "comms", required_argument, NULL, OPTION_COMM },
	{ "dso", required_argument, NULL, OPTION_DSO },
	{ "dsos", required_argument, NULL, OPTION_DSO },
	{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
	{ "time", required_argument, NULL, OPTION_TIME },
	{ "help", no_argument, NULL, 'h' },
	SYNTAX_LONG_OPTION,
	INPUT_LONG_OPTIONS,
	LIVE_LONG_OPTIONS,
	SAMPLING_LONG_OPTIONS,
	{ 0 },
};

struct options {
	struct live_options live;
	struct input_options input;
	struct filter filter;
	struct viewer_options viewer;
	uint64_t window_ns;
	bool reads_file, help;
};

static int parse_view(enum view *view)
{
	for (*view = 0; *view < TAB_COUNT; (*view)++)
		if (!strcasecmp(optarg, view__name(*view)))
			return 0;
	return usage_error(
		"top", "--view takes processes, threads, cgroups, objects or functions, not `%s`",
		optarg);
}

static int parse_interval(const char *flag, uint64_t *ns)
{
	if (!parse_duration(optarg, ns) && *ns >= MIN_INTERVAL_NS && *ns <= MAX_INTERVAL_NS)
		return 0;
	return usage_error("top", "%s takes seconds, from 0.1 to 3600, not `%s`", flag, optarg);
}

static int take_file_option(struct options *options, int option, char **argv)
{
	static const int filters[][2] = { { 'p', OPTION_PID },
					  { 't', OPTION_TID },
					  { 'G', OPTION_CGROUP },
					  { 'e', OPTION_EVENT },
					  { 'C', 'C' } };

	if (is_input_option(option))
		return input_options__parse(&options->input, option, argv);
	for (size_t i = 0; i < ARRAY_SIZE(filters); i++)
		if (option == filters[i][0])
			return filter_option(&options->filter, filters[i][1], argv);
	if (option == '?' || option == ':')
		return usage_bad_option(option, argv);
	return option == 'a' ? 0
			     : usage_error("top", "-i reads a file, so it takes no live options");
}

static int take_live_option(struct options *options, int option, char **argv)
{
	if (option == OPTION_FRAMES)
		return input_options__parse(&options->input, option, argv);
	if (is_input_option(option))
		return usage_error("top", "the input options go with -i FILE");
	if (option == 'd')
		return parse_interval("--delay", &options->viewer.delay_ns);
	if (option != OPTION_WINDOW)
		return live_options__parse(&options->live, option, argv);
	options->viewer.recent_only = true;
	return parse_interval("--window", &options->window_ns);
}

static int take_option(struct options *options, int option, char **argv)
{
	switch (option) {
	case OPTION_VIEW:
		return parse_view(&options->viewer.view);
	case OPTION_CHILDREN:
		options->viewer.by_total = true;
		return 0;
	case OPTION_SOURCE_DIR:
		return parse_source_dir("top", &options->viewer.sources.source_dir);
	case 'M':
		return parse_syntax("top", &options->viewer.listing.syntax);
	case OPTION_COMM:
		return filter_option(&options->filter, 'c', argv);
	case OPTION_DSO:
		return filter_option(&options->filter, 'd', argv);
	case OPTION_TIME:
		return filter_option(&options->filter, option, argv);
	case 'h':
		options->help = true;
		return 0;
	case 'g': /* perf's flag for stacks, which are always taken */
		return 0;
	default:
		return options->reads_file ? take_file_option(options, option, argv)
					   : take_live_option(options, option, argv);
	}
}

static int parse_options(int argc, char **argv, struct options *options)
{
	int option, status = 0;

	/* What a target means depends on -i, wherever that stands. */
	while ((option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1)
		options->reads_file |= option == 'i';
	optind = 0;
	while (!status &&
	       (option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1)
		status = take_option(options, option, argv);
	if (status || options->help)
		return status;
	if (options->reads_file && optind < argc)
		return usage_error("top", "-i reads a file, so it takes no command");
	options->viewer.recent_only |= !options->reads_file && optind == argc;
	return live_options__finish(&options->live, argc, argv);
}

static int browse(struct options *options)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(input__free) struct input *input = NULL;
	struct filter_sink filter;

	if (input__open(&options->input, &input) || terminal__check())
		return EXIT_FAILURE;
	AUTO(history__free)
	struct history *history = history__new(&(struct history_options){
		.info = input__info(input), .catalog = catalog, .outcome = input__outcome(input) });

	log_status("Reading the recording...");
	int err = filter_sink__init(&filter, &options->filter, input__info(input), catalog,
				    history__sink(history))
			  ?: input__run(input, catalog, &filter.sink);
	AUTO(terminal__close) struct terminal *terminal = NULL;

	log_status_clear();
	if (err || terminal__open(&terminal))
		return EXIT_FAILURE;
	options->viewer.terminal = terminal;
	options->viewer.sources.symfs = options->input.search.symfs;
	options->viewer.finder = input__finder(input);
	options->viewer.listing.no_inline = options->input.inlined == INLINED_LEFT_OUT;
	if (!viewer__browse(&options->viewer, history__hand_over(history)))
		input = NULL;
	return EXIT_SUCCESS;
}

struct watch {
	struct live_hooks hooks;
	struct catalog *catalog;
	struct history *history;
};

static void on_started(struct live_hooks *hooks)
{
	history__advance(container_of(hooks, struct watch, hooks)->history, monotonic_ns());
}

static int on_tick(struct live_hooks *hooks, uint64_t now)
{
	struct watch *watch = container_of(hooks, struct watch, hooks);

	history__advance(watch->history, now);
	if (catalog__memory(watch->catalog) > CATALOG_LIMIT)
		catalog__reset(watch->catalog);
	return 0;
}

/* When the capture ends by itself, what it found stays on the screen until the user quits. */
static int show_capture(struct options *options, struct live *live, struct catalog *catalog)
{
	const struct source_info *info = capture__info(live__capture(live));
	AUTO(history__free)
	struct history *history = history__new(&(struct history_options){
		info, catalog, .window_ns = options->window_ns, .memory_limit = HISTORY_LIMIT });
	AUTO(found_names__free) struct found_names *found_names = found_names__new();
	AUTO(viewer__free) struct viewer *viewer = NULL;
	struct filter_sink filter;
	__attribute__((cleanup(frame_choice_sink__release))) struct frame_choice_sink frames =
		frame_choice_sink(options->input.frames, catalog, &filter.sink);
	struct watch watch = { { &frames.sink, on_started, on_tick }, catalog, history };

	options->viewer.history = history;
	options->viewer.found_names = found_names;
	int err = backlog__start(options->viewer.backlog);

	err = err
		      ?: filter_sink__init(&filter, &options->filter, info, catalog,
					   history__sink(history));
	err = err ?: viewer__start(&options->viewer, &viewer);
	if (err)
		return err;
	live__quit_on(live, viewer__fd(viewer));
	err = live__run(live, &watch.hooks);
	live__end_command(live, err);
	history__end(history);
	viewer__refresh(viewer);
	if (!err)
		live__linger(live);
	return err;
}

static int watch(struct options *options)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	struct viewer_options *viewer = &options->viewer;
	AUTO(backlog__free) struct backlog *backlog = NULL;
	AUTO(live__free) struct live *live = NULL;

	/* Large arrays come and go each second. Left to adapt, malloc would keep their memory. */
	mallopt(M_MMAP_THRESHOLD, MIB);
	if (terminal__check() || terminal__open(&viewer->terminal))
		return EXIT_FAILURE;
	int status = backlog__new(&backlog) ? EXIT_FAILURE
					    : live__open(&options->live, false, catalog, &live);

	viewer->backlog = backlog;
	int err = status ? 0 : show_capture(options, live, catalog);

	terminal__close(viewer->terminal);
	if (status)
		return status;
	backlog__release(backlog);
	return live__exit_status(live, err);
}

int cmd_top(int argc, char **argv)
{
	struct options options = {
		.input.detail = DETAIL_LINES,
		.viewer = { .view = VIEW_FUNCTIONS, .delay_ns = NS_PER_SEC },
		.window_ns = 10 * NS_PER_SEC,
	};

	live_options__init(&options.live, "cpu-clock");
	int status = parse_options(argc, argv, &options);

	if (!status && options.help)
		fputs(help, stdout);
	else if (!status)
		status = options.reads_file ? browse(&options) : watch(&options);
	live_options__release(&options.live);
	input_options__release(&options.input);
	filter__release(&options.filter);
	return status;
}
