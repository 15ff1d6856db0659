#include "tui/history.h"

#include "base/thread.h"
#include "profile/cgroup.h"
#include "profile/stackfeed.h"

#define TIDY_INTERVAL_NS NS_PER_SEC

struct idle_time {
	uint64_t time_ns, samples;
};

struct history {
	struct sink sink;
	struct history_options options;
	pthread_mutex_t lock;
	struct roster *roster;
	struct stats stats;
	struct ledger ledger;
	struct stackfeed feed;
	/* Texts by the text of a path, and by a frame of this catalog generation. */
	struct u64map cgroup_names, lines;
	uint64_t generation, gaps;
	VEC(struct idle_time) recent_idle;
	uint64_t idle_samples, start_ns, now_ns, tidied_ns; /* `start_ns` is of what is kept */
	bool has_forgotten, has_ended;
};

static uint32_t name_cgroup(struct history *history, const char *path)
{
	struct stacktree *tree = &history->ledger.tree;
	uint32_t key = stacktree__add_text(tree, path);

	if (!u64map__get(&history->cgroup_names, key)) {
		AUTO(free) char *name = cgroup_name(path);

		u64map__set(&history->cgroup_names, key, stacktree__add_text(tree, name));
	}
	return u64map__get(&history->cgroup_names, key);
}

static uint32_t name_line(struct history *history, const struct sample_event *sample)
{
	const struct catalog *catalog = history->options.catalog;
	uint32_t leaf = leaf_frame(catalog, sample->user_stack, sample->kernel_stack);
	uint32_t id = catalog__frame(catalog, leaf).location;
	struct location location = catalog__location(catalog, id);

	if (!location.line)
		return 0;
	if (history->generation != catalog__generation(catalog))
		u64map__clear(&history->lines);
	history->generation = catalog__generation(catalog);
	if (!u64map__get(&history->lines, id)) {
		AUTO(free)
		char *text =
			xasprintf("%s:%u", catalog__string(catalog, location.file), location.line);

		u64map__set(&history->lines, id, stacktree__add_text(&history->ledger.tree, text));
	}
	return u64map__get(&history->lines, id);
}

static uint32_t add_runner(struct history *history, const struct event *event)
{
	const struct program *program = roster__program(history->roster, event->pid);
	struct stacktree *tree = &history->ledger.tree;
	struct runner runner = {
		.birth = program->birth,
		.execs = program->execs,
		.pid = event->pid,
		.tid = event->tid,
	};

	runner.comm = stacktree__add_text(tree, event->sample.comm);
	runner.process = stacktree__add_text(tree, program->name) ?: runner.comm;
	runner.command = stacktree__add_text(tree, program->command ?: "");
	runner.cgroup = name_cgroup(history, event->sample.cgroup);
	return intern__add(&history->ledger.runners, &runner);
}

static void add_sample(struct history *history, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	struct spot spot = { .runner = add_runner(history, event), .counter = sample->counter };

	spot.call = stackfeed__add(&history->feed, 0, sample);
	spot.line = name_line(history, sample);
	uint64_t period = sample->period ?: 1;
	uint32_t id = ledger__add(&history->ledger, &spot, period);

	if (history->options.window_ns)
		vec_push(&history->ledger.recent,
			 (struct recent_sample){ event->time_ns, period, id });
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct history *history = container_of(sink, struct history, sink);
	const struct read_outcome *outcome = history->options.outcome;
	LOCKED(&history->lock);

	if (outcome && outcome->damaged_chunks != history->gaps) {
		history->gaps = outcome->damaged_chunks;
		roster__restart(history->roster);
	}
	history->stats.sink.event(&history->stats.sink, event);
	roster__apply(history->roster, event);
	if (event->type == EVENT_SAMPLE)
		add_sample(history, event);
	if (event->type != EVENT_IDLE)
		return 0;
	history->idle_samples += event->counted.count;
	if (history->options.window_ns)
		vec_push(&history->recent_idle,
			 (struct idle_time){ event->time_ns, event->counted.count });
	return 0;
}

struct history *history__new(const struct history_options *options)
{
	struct history *history = xcalloc(1, sizeof(*history));

	history->sink.event = on_event;
	history->options = *options;
	history->roster = roster__new();
	stats__init(&history->stats, options->catalog);
	stats__set_source(&history->stats, options->info);
	ledger__init(&history->ledger);
	history->feed =
		(struct stackfeed){ .tree = &history->ledger.tree, .catalog = options->catalog };
	return history;
}

static void forget_ids(struct history *history)
{
	stackfeed__clear(&history->feed);
	u64map__clear(&history->cgroup_names);
	u64map__clear(&history->lines);
}

void history__free(struct history *history)
{
	if (!history)
		return;
	forget_ids(history);
	roster__free(history->roster);
	stats__release(&history->stats);
	ledger__release(&history->ledger);
	vec_free(&history->recent_idle);
	free(history);
}

struct sink *history__sink(struct history *history)
{
	return &history->sink;
}

static uint64_t window_start_ns(const struct history *history)
{
	return history->now_ns -
	       min_u64(history->options.window_ns, history->now_ns - history->start_ns);
}

#define DROP_BEFORE(list, from_ns)                             \
	do {                                                   \
		size_t kept = 0;                               \
		vec_for_each(item, list)                       \
			if (item->time_ns >= (from_ns))        \
				(list)->items[kept++] = *item; \
		(list)->count = kept;                          \
	} while (0)

static uint64_t recent_idle_samples(const struct history *history)
{
	uint64_t sum = 0;

	vec_for_each(idle, &history->recent_idle)
		if (idle->time_ns >= window_start_ns(history))
			sum += idle->samples;
	return sum;
}

static void tidy(struct history *history)
{
	uint64_t from_ns = window_start_ns(history);

	DROP_BEFORE(&history->ledger.recent, from_ns);
	DROP_BEFORE(&history->recent_idle, from_ns);
	roster__sweep(history->roster, history->tidied_ns);
	history->tidied_ns = history->now_ns;
}

static void forget_the_past(struct history *history)
{
	const struct ledger *ledger = &history->ledger;

	tidy(history);
	forget_ids(history);
	history->start_ns = window_start_ns(history);
	if (ledger__shrink(&history->ledger, history->options.memory_limit / 4))
		history->start_ns = ledger->recent.count ? min_u64(ledger->recent.items[0].time_ns,
								   history->now_ns)
							 : history->now_ns;
	history->idle_samples = recent_idle_samples(history);
	history->has_forgotten = true;
}

void history__advance(struct history *history, uint64_t now_ns)
{
	size_t limit = history->options.memory_limit;
	LOCKED(&history->lock);

	history->now_ns = now_ns;
	history->start_ns = history->start_ns ?: now_ns;
	if (now_ns - history->tidied_ns >= TIDY_INTERVAL_NS)
		tidy(history);
	if (stackfeed__memory(&history->feed) > limit / 2)
		stackfeed__clear(&history->feed);
	if (ledger__memory(&history->ledger) > limit)
		forget_the_past(history);
}

void history__end(struct history *history)
{
	LOCKED(&history->lock);

	history->has_ended = true;
}

size_t history__memory(struct history *history)
{
	LOCKED(&history->lock);

	return ledger__memory(&history->ledger) + stackfeed__memory(&history->feed);
}

struct stats_counts history__counts(struct history *history)
{
	LOCKED(&history->lock);

	return history->stats.counts;
}

static struct runner_state state_of(const struct roster *roster, const struct runner *runner)
{
	const struct program *program = roster__program(roster, runner->pid);

	if (!program || program->birth != runner->birth || program->exited)
		return (struct runner_state){ TASK_EXITED, TASK_EXITED };
	if (program->execs != runner->execs)
		return (struct runner_state){ TASK_REPLACED, TASK_REPLACED };
	bool exited = roster__thread_has_exited(roster, runner->pid, runner->tid);

	return (struct runner_state){ TASK_ALIVE, exited ? TASK_EXITED : TASK_ALIVE };
}

/* All but the ledger. */
static struct snapshot *describe(const struct history *history)
{
	const struct history_options *options = &history->options;
	struct snapshot *snapshot = xmalloc(sizeof(*snapshot));
	size_t runners = history->ledger.runners.count;

	*snapshot = (struct snapshot){
		.info = options->info,
		.outcome = options->outcome,
		.states = xcalloc(runners + 1, sizeof(*snapshot->states)),
		.counts = history->stats.counts,
		.all = { history->now_ns - history->start_ns, history->idle_samples },
		.recent = { history->now_ns - window_start_ns(history),
			    recent_idle_samples(history) },
		.has_forgotten = history->has_forgotten,
		.has_ended = history->has_ended,
	};
	for (size_t i = 0; i < runners; i++)
		snapshot->states[i] =
			state_of(history->roster, ledger__runner(&history->ledger, i));
	if (options->outcome && options->info->start_ns &&
	    options->outcome->end_ns > options->info->start_ns)
		snapshot->all.duration_ns = options->outcome->end_ns - options->info->start_ns;
	return snapshot;
}

static struct snapshot *copy(struct history *history)
{
	LOCKED(&history->lock);
	struct snapshot *snapshot = describe(history);
	uint64_t from_ns = window_start_ns(history);

	ledger__copy(&snapshot->ledger, &history->ledger);
	DROP_BEFORE(&snapshot->ledger.recent, from_ns);
	return snapshot;
}

struct snapshot *history__snapshot(struct history *history)
{
	struct snapshot *snapshot = copy(history);

	/* Outside the lock, which arriving samples wait for. */
	stacktree__tell_apart(&snapshot->ledger.tree);
	return snapshot;
}

struct snapshot *history__hand_over(struct history *history)
{
	LOCKED(&history->lock);
	struct snapshot *snapshot = describe(history);

	snapshot->ledger = history->ledger;
	stacktree__tell_apart(&snapshot->ledger.tree);
	ledger__init(&history->ledger);
	forget_ids(history);
	return snapshot;
}

void snapshot__free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	ledger__release(&snapshot->ledger);
	free(snapshot->states);
	free(snapshot);
}
