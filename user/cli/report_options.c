#include "cli/report_options.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/filters.h"
#include "cli/listing_options.h"
#include "cli/usage.h"

#define KEY_LIST "comm,pid,tid,dso,sym,srcline,cgroup,cpu,namespace,pod,container"
#define DEFAULT_FUNCTION_PERCENT 1
#define DEFAULT_TREE_PERCENT 0.5
#define DEFAULT_DEPTH 64
#define MAX_DEPTH 2000

const char report_help[] =
	"Usage: truestack report [OPTIONS] [FILTERS]\n\n"
	"Shows where a recording's time went.\n\n"
	"Options:\n"
	"  -s, --sort KEYS        Any of " KEY_LIST "\n"
	"                         (comm,dso,sym)\n"
	"      --children         Add each row's total, with everything that it called\n"
	"  -g, --call-graph [HOW]\n"
	"                         Show the tree of all calls, under each command or each value\n"
	"                         of --sort. HOW is a list, as in perf (graph,0.5,caller):\n"
	"                         graph, fractal (shares of the parent), flat or folded (whole\n"
	"                         stacks); the least share; the most branches; caller, or\n"
	"                         callee to start at the hot functions; function or srcline\n"
	"  -G, --inverted         The same as -g caller\n"
	"  -S, --symbols NAMES    Show only these functions, or the stacks that have them\n"
	"  -n, --show-nr-samples  Show the number of samples beside times, sizes and hits too\n"
	"      --function NAME    Show one function's hottest lines, callers and callees\n"
	"      --source-dir DIR   Look for its source files under this folder too\n"
	"      --depth N          Follow its callers and callees this far (64), or a tree's calls\n"
	"      --percent-limit P  Leave out rows under P percent (0), calls of a tree (0.5),\n"
	"                         or lines and calls under P percent of the function (1)\n"
	"      --tasks            List processes and threads\n"
	"      --mmaps            List them with their executable mappings\n"
	"      --stats            Count losses, cut stacks and unnamed frames, and say\n"
	"                         what would fix them\n"
	"      --format FORMAT    text or json (text)\n"
	"      --no-pager         Print straight to the terminal\n"
	"  -h, --help             Print this text\n\n" INPUT_HELP "\n" FILTER_HELP;

enum {
	OPTION_CHILDREN = OPTION_AFTER_FILTERS,
	OPTION_NO_CHILDREN,
	OPTION_TASKS,
	OPTION_MMAPS,
	OPTION_STATS,
	OPTION_FORMAT,
	OPTION_STDIO,
	OPTION_FUNCTION,
	OPTION_SOURCE_DIR,
	OPTION_DEPTH,
	OPTION_PERCENT_LIMIT,
	OPTION_NO_PAGER,
};

static const struct option long_options[] = {
	INPUT_LONG_OPTIONS,
	{ "sort", required_argument, NULL, 's' },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "no-children", no_argument, NULL, OPTION_NO_CHILDREN },
	{ "call-graph", optional_argument, NULL, 'g' },
	{ "inverted", no_argument, NULL, 'G' },
	{ "symbols", required_argument, NULL, 'S' },
	{ "show-nr-samples", no_argument, NULL, 'n' },
	{ "tasks", no_argument, NULL, OPTION_TASKS },
	{ "mmaps", no_argument, NULL, OPTION_MMAPS },
	{ "stats", no_argument, NULL, OPTION_STATS },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "stdio", no_argument, NULL, OPTION_STDIO },
	{ "function", required_argument, NULL, OPTION_FUNCTION },
	{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
	{ "depth", required_argument, NULL, OPTION_DEPTH },
	{ "percent-limit", required_argument, NULL, OPTION_PERCENT_LIMIT },
	{ "no-pager", no_argument, NULL, OPTION_NO_PAGER },
	{ "help", no_argument, NULL, 'h' },
	FILTER_LONG_OPTIONS,
	{ 0 },
};

static int parse_keys(const char *text, struct keys *keys)
{
	AUTO(free) char *copy = xstrdup(text);

	keys->count = 0;
	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, ",");
		enum key key;

		if (!key__parse(name, &key))
			return usage_error("report",
					   "unknown sort key `%s`; the keys are " KEY_LIST, name);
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

/* As in perf, the value may be the next word. That may also be a recording. */
static int parse_tree_style(struct tree_style *style, char **argv)
{
	const char *next = argv[optind], *list = optarg;

	style->shape = SHAPE_GRAPH;
	if (!list && next && *next != '-') {
		struct tree_style trial = *style;
		bool is_path = !access(next, F_OK) || (strpbrk(next, "./@") && !strchr(next, ','));

		if (tree_style__parse(&trial, next) || !is_path)
			list = argv[optind++];
	}
	if (!list || tree_style__parse(style, list))
		return 0;
	return usage_error(
		"report",
		"-g takes a list such as graph,0.5,caller, not `%s`; the words are " TREE_STYLE_WORDS,
		list);
}

static int parse_limit(const char *text, double *percent)
{
	if (!parse_share(text, percent))
		return 0;
	return usage_error("report", "--percent-limit needs a number from 0 to 100, not `%s`",
			   text);
}

static int parse_depth(const char *text, uint32_t *depth)
{
	uint64_t value;

	if (parse_u64(text, &value) || !value || value > MAX_DEPTH)
		return usage_error("report", "--depth needs a number from 1 to %d, not `%s`",
				   MAX_DEPTH, text);
	*depth = value;
	return 0;
}

static int take_option(struct report_options *options, int option, char **argv)
{
	if (is_input_option(option))
		return input_options__parse(&options->input, option, argv);
	switch (option) {
	case 's':
		options->sorted = true;
		return parse_keys(optarg, &options->keys);
	case 'g':
		return parse_tree_style(&options->tree, argv);
	case 'G':
		options->tree.shape = options->tree.shape ?: SHAPE_GRAPH;
		options->tree.start = START_AT_CALLER;
		return 0;
	case 'S':
		return add_names(&options->symbols, optarg, true)
			       ? 0
			       : usage_error("report", "-S needs the names of functions");
	case 'n':
		options->shows_samples = true;
		return 0;
	case OPTION_FUNCTION:
		options->function = optarg;
		return 0;
	case OPTION_SOURCE_DIR:
		return parse_source_dir("report", &options->source_dir);
	case OPTION_DEPTH:
		return parse_depth(optarg, &options->max_depth);
	case OPTION_PERCENT_LIMIT:
		return parse_limit(optarg, &options->min_percent);
	case OPTION_NO_PAGER:
		options->no_pager = true;
		return 0;
	case OPTION_FORMAT:
		return parse_format(optarg, &options->writer);
	case OPTION_CHILDREN:
	case OPTION_NO_CHILDREN:
		options->children = option == OPTION_CHILDREN;
		options->said_no_children = !options->children;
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

static int check_options(const struct report_options *options)
{
	if (options->stats && options->tasks)
		return usage_error("report", "--stats cannot go with --tasks or --mmaps");
	if (options->function && (options->stats || options->tasks || options->sorted))
		return usage_error("report",
				   "--function cannot go with --sort, --stats, --tasks or --mmaps");
	if ((options->tree.shape || options->symbols.count) &&
	    (options->function || options->stats || options->tasks))
		return usage_error(
			"report",
			"-g and -S cannot go with --function, --stats, --tasks or --mmaps");
	if (options->function && !*options->function)
		return usage_error("report", "--function needs a name");
	return 0;
}

static enum detail detail_needed(const struct report_options *options)
{
	if (options->tasks)
		return DETAIL_RECORDED;
	if (options->function || options->tree.shape ||
	    (!options->stats && keys__has(&options->keys, KEY_SRCLINE)))
		return DETAIL_INLINES;
	return DETAIL_NAMES;
}

static void finish_tree(struct report_options *options)
{
	struct tree_style *style = &options->tree;

	/* As in perf. */
	if (!style->start)
		style->start = options->said_no_children ? START_AT_CALLEE : START_AT_CALLER;
	if (!options->sorted && style->start == START_AT_CALLEE)
		options->keys.count = 0;
	if (!style->has_min_percent)
		style->min_percent =
			options->min_percent < 0 ? DEFAULT_TREE_PERCENT : options->min_percent;
	/* JSON has one shape, from which the others follow. */
	if (options->writer == &report_as_json)
		style->shape = SHAPE_GRAPH;
	style->by_line |= keys__has(&options->keys, KEY_SRCLINE);
	options->max_depth = options->max_depth ?: MAX_DEPTH;
}

static void fill_in_defaults(struct report_options *options)
{
	if (options->tree.shape)
		finish_tree(options);
	else if (options->symbols.count && !keys__has(&options->keys, KEY_SYM))
		options->keys.items[options->keys.count++] = KEY_SYM;
	if (options->min_percent < 0)
		options->min_percent = options->function ? DEFAULT_FUNCTION_PERCENT : 0;
	options->max_depth = options->max_depth ?: DEFAULT_DEPTH;
	options->input.detail = detail_needed(options);
}

int report_options__parse(struct report_options *options, int argc, char **argv)
{
	int option, status = 0;

	*options = (struct report_options){
		.keys = { { KEY_COMM, KEY_DSO, KEY_SYM }, 3 },
		.min_percent = -1,
		.writer = &report_as_text,
	};
	while (!status &&
	       (option = getopt_long(argc, argv,
				     ":s:g::GS:nh" INPUT_SHORT_OPTIONS FILTER_SHORT_OPTIONS,
				     long_options, NULL)) != -1)
		status = take_option(options, option, argv);
	while (!status && optind < argc)
		vec_push(&options->input.paths, argv[optind++]);
	fill_in_defaults(options);
	return status ?: check_options(options);
}

void report_options__release(struct report_options *options)
{
	vec_for_each(name, &options->symbols)
		free(*name);
	vec_free(&options->symbols);
	filter__release(&options->filter);
	input_options__release(&options->input);
}
