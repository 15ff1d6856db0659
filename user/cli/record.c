#include <errno.h>
#include <unistd.h>

#include "base/log.h"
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

static const char help[] =
	"Usage: truestack record [TARGET] [OPTIONS] [-- COMMAND...]\n\n"
	"Samples stacks into a file until COMMAND or the target ends, or Ctrl-C. Needs root.\n\n" TARGET_HELP
	"\nOptions:\n"
	"  -o, --output FILE       Where to write (" DEFAULT_RECORDING
	"); an earlier FILE becomes FILE.old\n" SAMPLING_HELP LIVE_HELP
	"  -h, --help              Print this text\n";

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	LIVE_LONG_OPTIONS,
	SAMPLING_LONG_OPTIONS,
	{ 0 },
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
}

static bool has_samples(const struct recorder *recorder)
{
	return recorder->stats.counts.samples && live__command_has_run(recorder->live);
}

static int on_tick(struct live_hooks *hooks, uint64_t now)
{
	struct recorder *recorder = container_of(hooks, struct recorder, hooks);

	if (now - recorder->shown_ns >= STATUS_INTERVAL_NS) {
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
			 outfile__path(file), !strcmp(outfile__path(file), DEFAULT_RECORDING));
	return 0;
}

static int record(struct live_options *options, const char *path)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(live__free) struct live *live = NULL;
	int status = live__open(options, !strcmp(path, "-") || !strcmp(path, "/dev/stdout"),
				catalog, &live);

	if (status)
		return status;
	struct recorder recorder = {
		.hooks = { &recorder.sink, on_started, on_tick },
		.sink = { on_event },
		.options = options,
		.info = capture__info(live__capture(live)),
		.catalog = catalog,
	};

	stats__init(&recorder.stats, recorder.info, NULL);
	int err = write_recording(&recorder, live, path);

	stats__release(&recorder.stats);
	return live__exit_status(live, err);
}

int cmd_record(int argc, char **argv)
{
	const char *path = DEFAULT_RECORDING;
	struct live_options options;
	bool wants_help = false;
	int status = 0, option;

	live_options__init(&options, "cpu-clock");
	options.capture.save_files = true;
	while (!status &&
	       (option = getopt_long(argc, argv, "+:o:hg" LIVE_SHORT_OPTIONS SAMPLING_SHORT_OPTIONS,
				     long_options, NULL)) != -1) {
		if (option == 'o')
			path = optarg;
		else if (option == 'h')
			wants_help = true;
		else if (option != 'g') /* perf's flag for stacks, which are always taken */
			status = live_options__parse(&options, option, argv);
	}
	if (!status && wants_help)
		fputs(help, stdout);
	else if (!status)
		status = live_options__finish(&options, argc, argv) ?: record(&options, path);
	live_options__release(&options);
	return status;
}
