#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/live.h"
#include "cli/usage.h"
#include "output/progress.h"
#include "pipeline/late_names.h"
#include "recording/writer.h"
#include "system/outfile.h"

#define FLUSH_INTERVAL_NS NS_PER_SEC
#define STATUS_INTERVAL_NS (200 * NS_PER_MS)
/* Starting the catalog afresh bounds memory, and what one damaged chunk can take with it. */
#define CATALOG_LIMIT (16 * MIB)
#define MAX_COMPRESSION_LEVEL 22

static const char help[] =
	"Usage: truestack record [TARGET] [OPTIONS] [-- COMMAND...]\n\n"
	"Samples stacks into a file until COMMAND or the target ends, or Ctrl-C. Needs root.\n\n" TARGET_HELP
	"\nOptions:\n"
	"  -o, --output FILE       Where to write (" DEFAULT_RECORDING
	"); an earlier FILE becomes FILE.old\n"
	"      --view              At the end, open the recording with `truestack view`\n" SAMPLING_HELP
		LIVE_HELP "  -z, --compression-level\n"
	"                          Accepted as in perf; recordings are always compressed\n"
	"  -q, --quiet             Print only errors\n"
	"  -h, --help              Print this text\n";

enum {
	OPTION_VIEW = OPTION_AFTER_LIVE
};

static const char short_options[] = "+:o:hgiqz::" LIVE_SHORT_OPTIONS SAMPLING_SHORT_OPTIONS;
static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "view", no_argument, NULL, OPTION_VIEW },
	{ "compression-level", optional_argument, NULL, 'z' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	LIVE_LONG_OPTIONS,
	SAMPLING_LONG_OPTIONS,
	{ 0 },
};

struct record_options {
	struct live_options live;
	const char *path;
	bool view, quiet, help;
};

struct recorder {
	struct live_hooks hooks;
	struct sink sink;
	const struct live_options *options;
	const struct source_info *info;
	struct catalog *catalog;
	struct live *live;
	struct outfile *file;
	struct writer *writer;
	struct stats stats;
	char *written; /* the path, once the recording is whole */
	uint64_t started_ns, flushed_ns, shown_ns;
};

static int on_event(struct sink *sink, const struct event *event)
{
	struct recorder *recorder = container_of(sink, struct recorder, sink);
	struct sink *writer = writer__sink(recorder->writer);

	return recorder->stats.sink.event(&recorder->stats.sink, event)
		       ?: writer->event(writer, event);
}

static void on_started(struct live_hooks *hooks)
{
	struct recorder *recorder = container_of(hooks, struct recorder, hooks);

	recorder->started_ns = recorder->flushed_ns = recorder->shown_ns = monotonic_ns();
	progress_start(recorder->info,
		       !recorder->options->command && !recorder->options->duration_ns);
	progress_descendants(capture__descendants(live__capture(recorder->live)));
}

static bool has_samples(const struct recorder *recorder)
{
	return recorder->stats.counts.samples && live__command_has_run(recorder->live);
}

static int on_tick(struct live_hooks *hooks, uint64_t now)
{
	struct recorder *recorder = container_of(hooks, struct recorder, hooks);

	/* A command shares the terminal, and its lines would be mixed with this one. */
	if (!recorder->options->command && now - recorder->shown_ns >= STATUS_INTERVAL_NS) {
		recorder->shown_ns = now;
		progress_status(&recorder->stats.counts, now - recorder->started_ns,
				writer__size(recorder->writer));
	}
	if (catalog__memory(recorder->catalog) > CATALOG_LIMIT)
		catalog__reset(recorder->catalog);
	if (now - recorder->flushed_ns < FLUSH_INTERVAL_NS)
		return 0;
	recorder->flushed_ns = now;
	return writer__flush(recorder->writer)
		       ?: has_samples(recorder) ? outfile__publish(recorder->file)
						: 0;
}

/* A run that has nothing to show must not cost an earlier recording its place. */
static bool is_worth_keeping(const struct recorder *recorder)
{
	if (has_samples(recorder))
		return true;
	return live__command_has_run(recorder->live) &&
	       !(live__was_interrupted(recorder->live) && outfile__displaces(recorder->file));
}

static int write_recording(struct recorder *recorder, struct live *live, const char *path)
{
	const struct outfile_options how = { .is_private = true, .keeps_old = true, .grows = true };
	AUTO(outfile__free) struct outfile *file = NULL;
	AUTO(writer__free) struct writer *writer = NULL;
	int err = outfile__open(path, how, &file)
			  ?: writer__new(outfile__fd(file), path, recorder->info, recorder->catalog,
					 &writer);

	if (err)
		return err;
	struct jit *jit = capture__jit(live__capture(live));

	jit__keep_late_names(jit);
	recorder->live = live;
	recorder->file = file;
	recorder->writer = writer;
	err = live__run(live, &recorder->hooks);
	uint64_t end_ns = monotonic_ns();
	struct capture_ticks ticks = capture__ticks(live__capture(live));

	log_debug("the sampler ran %lu times, and the perf events counted %lu", ticks.sampler_runs,
		  ticks.counted);
	log_debug("taking the samples cost %lu ns in the kernel", ticks.sampler_ns);
	log_debug("later copies of the programs handled %lu events", ticks.rescued);
	err = err ?: writer__finish(writer, end_ns);
	uint64_t size = writer__size(writer);

	if (err)
		return err;
	if (!is_worth_keeping(recorder)) {
		if (outfile__displaces(file))
			log_info("Nothing was recorded, so %s is left as it was.", path);
		/* A command has an exit status of its own. */
		return recorder->options->command ? 0 : -ENODATA;
	}
	err = outfile__publish(file);
	if (err)
		return err;
	late_names__add(jit, file, &size);
	if (recorder->options->capture.off_cpu)
		progress_waits(&recorder->stats.waits, ticks.waits, ticks.waited_ns);
	if (!recorder->options->capture.wall)
		progress_crowding(&recorder->stats.counts);
	progress_probes(ticks.probe_runs, end_ns - recorder->started_ns);
	progress_summary(&recorder->stats.counts, end_ns - recorder->started_ns, size,
			 outfile__path(file));
	recorder->written = xstrdup(outfile__path(file));
	return 0;
}

static bool is_stdout(const char *path)
{
	return !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

/* Gives an exit status, and in `to_view` the recording, if it is to be viewed now. */
static int record(struct record_options *options, char **to_view)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(live__free) struct live *live = NULL;
	int status = live__open(&options->live, is_stdout(options->path), catalog, &live);

	if (status)
		return status;
	struct recorder recorder = {
		.hooks = { &recorder.sink, on_started, on_tick },
		.sink = { on_event },
		.options = &options->live,
		.info = capture__info(live__capture(live)),
		.catalog = catalog,
	};

	stats__init(&recorder.stats, recorder.info, NULL);
	int err = write_recording(&recorder, live, options->path);
	AUTO(free) char *written = recorder.written;

	stats__release(&recorder.stats);
	if (written && options->view && !live__was_told_to_exit(live))
		*to_view = MOVE(written);
	else if (written)
		progress_next(written, !strcmp(written, DEFAULT_RECORDING));
	return live__exit_status(live, err);
}

/* A fresh process has nothing of the capture left: no thread, no memory, no descriptor. */
static int become_viewer(char *path)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execv("/proc/self/exe", (char *[]){ program_invocation_name, "view", "-i", path, NULL });
	return log_fail(EXIT_FAILURE, "cannot start `truestack view`: %m");
}

static int check_compression_level(void)
{
	uint64_t level;

	if (!optarg || (!parse_u64(optarg, &level) && level <= MAX_COMPRESSION_LEVEL))
		return 0;
	return usage_error("record", "-z takes a level up to %d, or none, not `%s`",
			   MAX_COMPRESSION_LEVEL, optarg);
}

static int take_option(struct record_options *options, int option, char **argv)
{
	switch (option) {
	case 'o':
		options->path = optarg;
		return 0;
	case OPTION_VIEW:
		options->view = true;
		return 0;
	case 'q':
		options->quiet = true;
		return 0;
	case 'h':
		options->help = true;
		return 0;
	case 'z':
		return check_compression_level();
	case 'g': /* perf's flag for stacks, which are always taken */
		return 0;
	case 'i': /* perf's too; other commands need the letter for their input */
		return live_options__parse(&options->live, OPTION_NO_INHERIT, argv);
	default:
		return live_options__parse(&options->live, option, argv);
	}
}

static int parse_options(struct record_options *options, int argc, char **argv)
{
	int status = 0, option;

	while (!status &&
	       (option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1)
		status = take_option(options, option, argv);
	if (status || options->help)
		return status;
	if (options->view && is_stdout(options->path))
		return usage_error("record",
				   "--view reads the recording again, so -o needs a file");
	return live_options__finish(&options->live, argc, argv);
}

int cmd_record(int argc, char **argv)
{
	struct record_options options = { .path = DEFAULT_RECORDING };
	AUTO(free) char *to_view = NULL;

	live_options__init(&options.live, "cpu-clock");
	options.live.capture.save_files = true;
	int status = parse_options(&options, argc, argv);

	if (options.quiet)
		log_be_quiet();
	if (!status && options.help)
		fputs(help, stdout);
	else if (!status)
		status = record(&options, &to_view);
	live_options__release(&options.live);
	return to_view ? become_viewer(to_view) : status;
}
