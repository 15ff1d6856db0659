#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/filter_text.h"
#include "cli/input.h"
#include "cli/listing_options.h"
#include "cli/usage.h"
#include "web/open_browser.h"
#include "web/site.h"

/* Whom root becomes if it did not come by sudo. */
#define NOBODY "65534:65534"

static const char help[] =
	"Usage: truestack view [-i FILE] [OPTIONS] [FILTERS]\n\n"
	"Opens a recording in the browser, with its source and instructions, and serves it until\n"
	"Ctrl-C. The address works only on this machine, and only for you. $BROWSER names the browser.\n\n"
	"Options:\n"
	"      --port N           Listen on this port of 127.0.0.1 (any free one)\n"
	"      --no-open          Only print the address\n"
	"      --arguments        Show the commands' arguments, which may hold passwords\n"
	"      --source-dir DIR   Look for source files under this folder too\n"
	"  -M, --disassembler-style STYLE\n"
	"                         att or intel (att)\n"
	"  -h, --help             Print this text\n\n" INPUT_HELP "\n" FILTER_HELP;

enum {
	OPTION_PORT = OPTION_AFTER_FILTERS,
	OPTION_NO_OPEN,
	OPTION_SOURCE_DIR,
	OPTION_ARGUMENTS,
};

static const struct option long_options[] = {
	{ "port", required_argument, NULL, OPTION_PORT },
	{ "no-open", no_argument, NULL, OPTION_NO_OPEN },
	{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
	{ "arguments", no_argument, NULL, OPTION_ARGUMENTS },
	{ "help", no_argument, NULL, 'h' },
	SYNTAX_LONG_OPTION,
	INPUT_LONG_OPTIONS,
	FILTER_LONG_OPTIONS,
	{ 0 },
};

struct options {
	struct input_options input;
	struct filter filter;
	char *filter_text;
	struct site_options site;
	uint64_t port;
	bool no_open, help;
};

static int take_option(struct options *options, int option, char **argv)
{
	switch (option) {
	case OPTION_PORT:
		if (!parse_u64(optarg, &options->port) && options->port <= UINT16_MAX)
			return 0;
		return usage_error("view", "--port needs a number up to 65535, not `%s`", optarg);
	case OPTION_NO_OPEN:
		options->no_open = true;
		return 0;
	case OPTION_SOURCE_DIR:
		return parse_source_dir("view", &options->site.sources.source_dir);
	case OPTION_ARGUMENTS:
		options->input.no_arguments = false;
		return 0;
	case 'M':
		return parse_syntax("view", &options->site.listing.syntax);
	case 'h':
		options->help = true;
		return 0;
	default:
		return is_input_option(option)
			       ? input_options__parse(&options->input, option, argv)
			       : spelled_filter_option(&options->filter, &options->filter_text,
						       option, argv);
	}
}

static int parse_options(int argc, char **argv, struct options *options)
{
	int option, status = 0;

	while (!status &&
	       (option = getopt_long(argc, argv, ":M:h" INPUT_SHORT_OPTIONS FILTER_SHORT_OPTIONS,
				     long_options, NULL)) != -1)
		status = take_option(options, option, argv);
	while (optind < argc)
		vec_push(&options->input.paths, argv[optind++]);
	options->site.sources.symfs = options->input.search.symfs;
	options->site.listing.no_inline = options->input.inlined == INLINED_LEFT_OUT;
	return status;
}

static int read_recording(const struct options *options, struct input *input,
			  struct catalog *catalog, struct site *site)
{
	struct filter_sink filter;
	int err = filter_sink__init(&filter, &options->filter, input__info(input), catalog,
				    site__sink(site));

	log_status("Reading the recording...");
	err = err ?: input__run(input, catalog, &filter.sink) ?: site__finish(site);
	log_status_clear();
	if (!err && !filter.passed)
		log_warning(filter.seen ? "no sample passes the filter"
					: "the recording has no samples");
	return err;
}

static int give_up_root(struct site *site, const struct invoker *invoker)
{
	AUTO(account__free) struct account *nobody = NULL;
	int err = invoker->account ? 0 : account__find(NOBODY, &nobody);
	const struct invoker heir = { invoker->account ?: nobody };

	if (err)
		return err;
	site__keep_files_from(site, &heir);
	err = account__become(heir.account);
	return err ? log_fail(
			     err,
			     "cannot give up root to serve the page: %s; run `truestack view` as another user",
			     strerror(-err))
		   : 0;
}

static int serve(const struct options *options, struct server *server, struct site *site)
{
	AUTO(invoker__free) struct invoker *invoker = invoker__new();
	/* Its requests wait until the server runs. */
	bool is_opened = !options->no_open && open_browser(server__url(server), invoker);
	int err = geteuid() ? 0 : give_up_root(site, invoker);

	if (err)
		return err;
	server__catch_signals(server);
	puts(server__url(server));
	fflush(stdout);
	log_info("%s. Ctrl-C stops serving it.", is_opened
							 ? "If no browser opens, go to this address"
							 : "Open this address in a browser");
	if (!is_opened && getenv("SSH_CONNECTION"))
		log_info("From your own machine, first run: ssh -L %1$u:127.0.0.1:%1$u THIS_HOST",
			 server__port(server));
	return server__run(server, site__handler(site));
}

static int view(struct options *options)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(input__free) struct input *input = NULL;
	AUTO(server__free) struct server *server = NULL;
	int err = input__open(&options->input, &input) ?: server__new(options->port, &server);

	if (err)
		return err;
	options->site.page = (struct export_context){
		.info = input__info(input),
		.outcome = input__outcome(input),
		.catalog = catalog,
		.finder = input__finder(input),
		.counts_inlined = options->input.inlined == INLINED_SHOWN,
		.filters = options->filter_text ?: "",
	};
	AUTO(site__free) struct site *site = site__new(&options->site);

	return read_recording(options, input, catalog, site) ?: serve(options, server, site);
}

int cmd_view(int argc, char **argv)
{
	/* A browser can save the page, so it has no more in it than an exported one. */
	struct options options = { .input = { .detail = DETAIL_INLINES, .no_arguments = true } };
	int status = parse_options(argc, argv, &options);

	if (!status && options.help)
		fputs(help, stdout);
	else if (!status && view(&options))
		status = EXIT_FAILURE;
	free(options.filter_text);
	filter__release(&options.filter);
	input_options__release(&options.input);
	return status;
}
