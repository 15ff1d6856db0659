#include <malloc.h>
#include <sys/prctl.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/agent_options.h"
#include "cli/live.h"
#include "cli/usage.h"
#include "fleet/health.h"
#include "fleet/otlp_settings.h"
#include "fleet/recover.h"
#include "output/progress.h"
#include "system/out_path.h"

#define HEALTH_INTERVAL_NS (10 * NS_PER_SEC)
#define LONGEST_SLEEP_NS (900 * NS_PER_MS)
#define LAST_PUSH_PATIENCE_NS (10 * NS_PER_SEC)
#define CATALOG_LIMIT (8 * MIB)

struct agent {
	struct live_hooks hooks;
	struct sink sink;
	const struct agent_options *options;
	const struct source_info *info;
	struct catalog *catalog;
	struct intervals *intervals;
	struct pusher *pusher; /* may be NULL */
	struct stats stats;
	uint64_t recovered, intervals_seen, health_due_ns;
	bool health_is_failing;
};

static void write_health(struct agent *agent)
{
	const char *path = agent->options->metrics_path;
	struct push_counts push =
		agent->pusher ? pusher__counts(agent->pusher) : (struct push_counts){ 0 };
	struct health health = { &agent->stats.counts, intervals__counts(agent->intervals),
				 agent->pusher ? &push : NULL, agent->recovered,
				 agent->info->start_realtime_ns };
	int err = health__write(&health, path);

	if (err && !agent->health_is_failing)
		log_warning("cannot write %s: %s; choose another regular file with --metrics", path,
			    out_path__explain(err));
	agent->health_is_failing = err;
	agent->health_due_ns = monotonic_ns() + HEALTH_INTERVAL_NS;
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct agent *agent = container_of(sink, struct agent, sink);
	struct sink *intervals = intervals__sink(agent->intervals);

	agent->stats.sink.event(&agent->stats.sink, event);
	return intervals->event(intervals, event);
}

static void on_started(struct live_hooks *hooks)
{
	struct agent *agent = container_of(hooks, struct agent, hooks);
	const struct agent_options *options = agent->options;

	progress_start(agent->info, !options->live.command && !options->live.duration_ns);
	log_info("A file every %g s in %s, up to %s in all%s%s.",
		 (double)options->intervals.length_ns / NS_PER_SEC, options->folder,
		 format_size(options->intervals.max_bytes).text,
		 agent->pusher ? ", pushed to " : "", options->uplink.url ?: "");
	if (!agent->pusher && otlp_settings__have_endpoint())
		log_info(
			"The environment names an OTLP endpoint; nothing goes there without --otlp env.");
}

static int on_tick(struct live_hooks *hooks, uint64_t now)
{
	struct agent *agent = container_of(hooks, struct agent, hooks);
	const struct interval_counts *counts = intervals__counts(agent->intervals);

	intervals__tick(agent->intervals, now);
	bool has_turned = agent->intervals_seen != counts->finished + counts->failed;

	agent->intervals_seen = counts->finished + counts->failed;
	if (has_turned || catalog__memory(agent->catalog) > CATALOG_LIMIT) {
		catalog__reset(agent->catalog);
		malloc_trim(0);
	}
	if (has_turned || now >= agent->health_due_ns)
		write_health(agent);
	if (has_turned && agent->pusher)
		pusher__wake(agent->pusher);
	return 0;
}

static void summarize(struct agent *agent)
{
	const struct interval_counts *counts = intervals__counts(agent->intervals);
	const struct stats_counts *stats = &agent->stats.counts;

	log_info("Wrote %lu recording%s with %lu samples to %s; lost %lu samples and %lu events.",
		 counts->finished, counts->finished == 1 ? "" : "s",
		 stats->samples - counts->unwritten_samples, agent->options->folder,
		 stats_counts__lost_samples(stats) + counts->unwritten_samples,
		 stats_counts__lost_events(stats));
	if (!agent->pusher)
		return;
	struct push_counts push = pusher__counts(agent->pusher);

	log_info("Pushed %lu recording%s and gave up on %lu; %lu wait%s for the next start.",
		 push.delivered, push.delivered == 1 ? "" : "s",
		 push.expired + push.rejected + push.unreadable + counts->removed_unsent,
		 push.backlog, push.backlog == 1 ? "s" : "");
}

static int run(struct agent *agent, struct live *live)
{
	int err = live__run(live, &agent->hooks);

	intervals__finish(agent->intervals, monotonic_ns());
	if (agent->pusher)
		pusher__wake(agent->pusher);
	int status = live__exit_status(live, err);

	if (agent->pusher)
		pusher__finish(agent->pusher, LAST_PUSH_PATIENCE_NS);
	write_health(agent);
	summarize(agent);
	return status ?: intervals__counts(agent->intervals)->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The folder is opened after the command has been forked, which would else hold its lock. */
static int start(struct agent_options *options, struct uplink *uplink)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(live__free) struct live *live = NULL;
	AUTO(spool__free) struct spool *spool = NULL;
	AUTO(intervals__free) struct intervals *intervals = NULL;
	AUTO(pusher__free) struct pusher *pusher = NULL;

	/* Files' symbols come and go. Left to adapt, malloc would keep their memory. */
	mallopt(M_MMAP_THRESHOLD, 128 * KIB);
	options->live.capture.sleep_ns =
		min_u64(options->intervals.length_ns / 16, LONGEST_SLEEP_NS);
	int status = live__open(&options->live, false, catalog, &live);

	/* A huge page would bring back what was compressed. The command keeps its own setting. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (status || spool__open(options->folder, &spool))
		return status ?: EXIT_FAILURE;
	struct agent agent = {
		.hooks = { .sink = &agent.sink, .started = on_started, .tick = on_tick },
		.sink = { on_event },
		.options = options,
		.info = capture__info(live__capture(live)),
		.catalog = catalog,
		.recovered = recover_spool(spool)
	};

	if (intervals__new(&options->intervals, spool, agent.info, catalog, &intervals) ||
	    (uplink && pusher__start(&options->push, spool, uplink, &pusher)))
		return EXIT_FAILURE;
	capture__cut_waits(live__capture(live), intervals__end_ns(intervals),
			   options->intervals.length_ns);
	agent.intervals = intervals;
	agent.pusher = pusher;
	stats__init(&agent.stats, agent.info, catalog);
	status = run(&agent, live);
	stats__release(&agent.stats);
	return status;
}

static int open_uplink(struct agent_options *options, struct uplink **out)
{
	int err = options->uplink.protocol == &otlp_protocol
			  ? otlp_settings__read(&options->uplink, &options->push)
			  : 0;

	return err ?: uplink__new(&options->uplink, out);
}

int cmd_agent(int argc, char **argv)
{
	struct agent_options options;
	struct uplink *uplink = NULL;
	int status = agent_options__parse(&options, argc, argv);

	if (!status && options.help)
		fputs(agent_help, stdout);
	else if (!status && options.uplink.url && open_uplink(&options, &uplink))
		status = EXIT_FAILURE;
	else if (!status)
		status = start(&options, uplink);
	uplink__free(uplink);
	agent_options__release(&options);
	return status;
}
