#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/filter_text.h"
#include "cli/filters.h"
#include "cli/input.h"
#include "cli/usage.h"
#include "debuginfo/source_text.h"
#include "output/folded.h"
#include "output/html.h"
#include "output/otlp.h"
#include "output/perf_data.h"
#include "output/pprof.h"
#include "output/script.h"
#include "output/speedscope.h"
#include "output/svg.h"
#include "system/outfile.h"

struct format {
	const char *name;
	const char *endings[4]; /* of the file names that choose it */
	exporter_new_fn *create;
	enum detail detail;
	bool binary;
	const char *summary;
	bool has_kernel_addresses;
};

/* clang-format off */
static const struct format formats[] = {
	{ "html", { ".html", ".htm" }, html_exporter__new, DETAIL_INLINES, false,
	  "One page with a timeline, a flame graph, functions and lines" },
	{ "svg", { ".svg" }, svg_exporter__new, DETAIL_INLINES, false,
	  "A flame graph as a picture" },
	{ "speedscope", { ".json", ".speedscope" }, speedscope_exporter__new, DETAIL_INLINES, false,
	  "Each thread's samples in order of time, for speedscope" },
	{ "pprof", { ".pb.gz", ".pprof", ".pprof.gz" }, pprof_exporter__new, DETAIL_INLINES, true,
	  "For `go tool pprof` and profile stores" },
	{ "otlp", { ".otlp" }, otlp_exporter__new, DETAIL_INLINES, true,
	  "An OpenTelemetry request with profiles (OTLP " OTLP_VERSION ", alpha)" },
	{ "folded", { ".folded", ".collapsed" }, folded_exporter__new, DETAIL_INLINES, false,
	  "A line for each stack, for flamegraph.pl" },
	{ "script", { ".script" }, script_exporter__new, DETAIL_INLINES, false,
	  "The text of `perf script`, for the Firefox Profiler and scripts" },
	{ "perf", { "perf.data", ".perf" }, perf_data_exporter__new, DETAIL_RECORDED, true,
	  "A perf.data with whole call chains, for `perf report` and `perf annotate`", true },
	{ "perf-flat", { ".flat" }, flat_perf_data_exporter__new, DETAIL_RECORDED, true,
	  "The same without call chains, for `perf2bolt -nl` and AutoFDO", true },
	{ 0 },
};
/* clang-format on */

enum {
	OPTION_FORMAT = OPTION_AFTER_FILTERS,
	OPTION_SOURCE_DIR,
	OPTION_SOURCE,
	OPTION_NO_SOURCE,
	OPTION_ARGUMENTS,
};

static const struct option long_options[] = {
	INPUT_LONG_OPTIONS,
	{ "output", required_argument, NULL, 'o' },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
	{ "source", no_argument, NULL, OPTION_SOURCE },
	{ "arguments", no_argument, NULL, OPTION_ARGUMENTS },
	{ "no-source", no_argument, NULL, OPTION_NO_SOURCE },
	{ "help", no_argument, NULL, 'h' },
	FILTER_LONG_OPTIONS,
	{ 0 },
};

struct options {
	struct input_options input;
	const char *output, *format_name, *source_dir;
	const struct format *format;
	char *filter_text;
	bool help, source, no_source;
	struct filter filter;
};

static void print_help(void)
{
	fputs("Usage: truestack export [--format FORMAT] [-o FILE] [OPTIONS] [FILTERS]\n\n"
	      "Converts a recording to a page, a picture, or another tool's format.\n\n"
	      "Options:\n"
	      "      --format FORMAT    One of those below; without it, the ending of FILE decides\n"
	      "  -o, --output FILE      Where to write (standard output)\n"
	      "      --arguments        Include the commands' arguments, which may hold passwords\n"
	      "      --source           For html: include the text of source lines\n"
	      "      --source-dir DIR   The same, and look for source files under this folder too\n"
	      "      --no-source        Leave that text out (the default)\n"
	      "  -h, --help             Print this text\n\n"
	      "Formats:\n",
	      stdout);
	for (const struct format *format = formats; format->name; format++)
		printf("  %-10s  %-9s  %s\n", format->name, format->endings[0] ?: "",
		       format->summary);
	fputs("\n" INPUT_HELP "\n" FILTER_HELP, stdout);
}

static bool has_ending(const char *path, const struct format *format)
{
	size_t length = strlen(path);

	for (const char *const *ending = format->endings; *ending; ending++)
		if (length >= strlen(*ending) &&
		    !strcasecmp(path + length - strlen(*ending), *ending))
			return true;
	return false;
}

/* The format that a tool reads, for those who name the tool. */
static const char *format_for_tool(const char *tool)
{
	static const char *const known[][2] = {
		{ "firefox", "script" },     { "gecko", "script" },    { "flamegraph", "svg" },
		{ "collapsed", "folded" },   { "pyroscope", "pprof" }, { "otel", "otlp" },
		{ "opentelemetry", "otlp" }, { "bolt", "perf-flat" },  { "autofdo", "perf-flat" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strncasecmp(tool, known[i][0], strlen(known[i][0])))
			return known[i][1];
	return NULL;
}

static int choose_format(struct options *options)
{
	const char *name = options->format_name;
	char all[128] = "";

	for (const struct format *format = formats; format->name; format++) {
		if (name ? !strcmp(name, format->name) : has_ending(options->output, format)) {
			options->format = format;
			options->input.detail = format->detail;
			return 0;
		}
		snprintf(all + strlen(all), sizeof(all) - strlen(all), "%s%s", *all ? "|" : "",
			 format->name);
	}
	if (name && format_for_tool(name))
		return usage_error("export", "for %s, use --format %s", name,
				   format_for_tool(name));
	if (name)
		return usage_error("export", "cannot write `%s`; use --format %s", name, all);
	if (strcmp(options->output, "-"))
		return usage_error("export",
				   "the name %s does not tell the format; add --format %s",
				   options->output, all);
	return usage_error("export", "say what to write: -o profile.html, or --format %s", all);
}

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

static int check_options(struct options *options)
{
	if (choose_format(options))
		return EXIT_USAGE;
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
			options->format_name = optarg;
		else if (option == OPTION_SOURCE_DIR)
			options->source_dir = optarg;
		else if (option == OPTION_SOURCE || option == OPTION_NO_SOURCE)
			options->no_source = !(options->source = option == OPTION_SOURCE);
		else if (option == OPTION_ARGUMENTS)
			options->input.no_arguments = false;
		else if (option == 'h')
			options->help = true;
		else if (is_input_option(option)
				 ? input_options__parse(&options->input, option, argv)
				 : spelled_filter_option(&options->filter, &options->filter_text,
							 option, argv))
			return EXIT_USAGE;
	}
	while (optind < argc)
		vec_push(&options->input.paths, argv[optind++]);
	options->source |= options->source_dir && !options->no_source;
	return options->help ? 0 : check_options(options);
}

static int convert(const struct options *options, struct input *input, struct catalog *catalog,
		   struct outfile *file)
{
	const struct source_search sources = { options->input.search.symfs, options->source_dir };
	const struct export_context context = {
		.out = outfile__stream(file),
		.path = outfile__is_stream(file) ? NULL : outfile__path(file),
		.info = input__info(input),
		.outcome = input__outcome(input),
		.catalog = catalog,
		.finder = input__finder(input),
		.sources = options->source ? &sources : NULL,
		.counts_inlined = options->input.inlined == INLINED_SHOWN,
		.filters = options->filter_text ?: "",
	};
	AUTO(exporter__free) struct exporter *exporter = options->format->create(&context);
	struct filter_sink filter;
	int err = filter_sink__init(&filter, &options->filter, context.info, catalog,
				    &exporter->sink);

	err = err ?: input__run(input, catalog, &filter.sink);
	if (err)
		return err;
	if (!filter.passed)
		log_warning(filter.seen ? "no sample passes the filter"
					: "the recording has no samples");
	return exporter->finish ? exporter->finish(exporter) : 0;
}

/* Kernel code that belongs to no object has its address for an offset. */
static bool has_kernel_addresses(const struct catalog *catalog)
{
	for (uint32_t id = catalog__counts(catalog).frames; id--;)
		if (catalog__frame(catalog, id).offset >> 56 == 0xff)
			return true;
	return false;
}

/* Gives the exit status. */
static int export(const struct options *options)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(input__free) struct input *input = NULL;
	AUTO(outfile__free) struct outfile *file = NULL;

	if (input__open(&options->input, &input) ||
	    outfile__open(options->output, (struct outfile_options){ 0 }, &file))
		return EXIT_FAILURE;
	FILE *out = outfile__stream(file);

	if (options->format->binary && isatty(fileno(out)))
		return usage_error("export", "%s is not text; use -o FILE, or redirect the output",
				   options->format->name);
	if (options->source || !options->input.no_arguments ||
	    options->format->has_kernel_addresses)
		outfile__make_private(file);
	if (convert(options, input, catalog, file))
		return EXIT_FAILURE;
	if (has_kernel_addresses(catalog))
		outfile__make_private(file);
	return outfile__publish(file) ? EXIT_FAILURE : 0;
}

int cmd_export(int argc, char **argv)
{
	struct options options = { .input.no_arguments = true, .output = "-" };
	int status = parse_options(argc, argv, &options);

	if (!status && options.help)
		print_help();
	else if (!status && options.format)
		status = export(&options);
	free(options.filter_text);
	filter__release(&options.filter);
	input_options__release(&options.input);
	return status;
}
