#include "cli/input.h"
#include "cli/live.h"
#include "cli/usage.h"
#include "output/events.h"
#include "output/stream.h"

static const char help[] =
	"Usage: truestack events [TARGET | -i FILE] [OPTIONS] [-- COMMAND...]\n\n"
	"Prints forks, execs, renames, executable mappings, exits and losses, in order.\n"
	"Without -i it watches the machine, which needs root.\n\n" TARGET_HELP "\nOptions:\n"
	"  -i, --input FILE        Read a recording, or - for standard input\n"
	"      --json              One JSON object a line\n" LIVE_HELP
	"  -h, --help              Print this text\n";

enum {
	OPTION_JSON = OPTION_AFTER_LIVE
};

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "help", no_argument, NULL, 'h' },
	LIVE_LONG_OPTIONS,
	{ 0 },
};

static int on_tick(struct live_hooks *hooks, uint64_t now)
{
	return stream_flush(stdout, "standard output");
}

static int print_live(struct live_options *options, struct catalog *catalog, struct sink *sink)
{
	AUTO(live__free) struct live *live = NULL;
	struct live_hooks hooks = { .sink = sink, .tick = on_tick };
	/* The command's own output must not land in the middle of an event's line. */
	int status = live__open(options, true, catalog, &live);

	return status ?: live__exit_status(live, live__run(live, &hooks) ?: on_tick(&hooks, 0));
}

static int print_events(struct live_options *options, const struct input_options *from,
			enum events_format format)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(input__free) struct input *input = NULL;
	struct events_printer printer;

	events_printer__init(&printer, stdout, format);
	if (!from->paths.count)
		return print_live(options, catalog, &printer.sink);
	if (options->given)
		return usage_error("events", "-i reads a file, so it takes no target or command");
	return input__open(from, &input) || input__run(input, catalog, &printer.sink);
}

int cmd_events(int argc, char **argv)
{
	enum events_format format = EVENTS_TEXT;
	struct live_options options;
	struct input_options from = { .frames = FRAMES_ALL };
	bool wants_help = false;
	int status = 0, option;

	live_options__init(&options, NULL);
	while (!status && (option = getopt_long(argc, argv, "+:i:h" LIVE_SHORT_OPTIONS,
						long_options, NULL)) != -1) {
		if (option == 'i')
			status = input_options__parse(&from, option, argv);
		else if (option == OPTION_JSON)
			format = EVENTS_JSON;
		else if (option == 'h')
			wants_help = true;
		else
			status = live_options__parse(&options, option, argv);
	}
	if (!status && wants_help)
		fputs(help, stdout);
	else if (!status)
		status = live_options__finish(&options, argc, argv)
				 ?: print_events(&options, &from, format);
	live_options__release(&options);
	input_options__release(&from);
	return status;
}
