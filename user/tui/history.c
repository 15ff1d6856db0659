#include "tui/history.h"

#include "base/thread.h"
#include "model/tasks.h"
#include "profile/same_names.h"

#define TIDY_INTERVAL_NS NS_PER_SEC
#define MAX_COMMAND_LENGTH 512

struct idle_time {
	uint64_t time_ns, samples;
};

struct history {
	struct sink sink;
	struct history_options options;
	pthread_mutex_t lock;
	struct tasks *tasks;
	struct stats stats;
	struct samples samples;
	VEC(struct idle_time) recent_idle;
	uint64_t idle_samples, start_ns, now_ns, tidied_ns; /* `start_ns` is of what is kept */
	bool has_forgotten, has_ended;
};

static struct samples samples__new(const struct history_options *options)
{
	const struct profile_options kept = {
		{ { KEY_COMM, KEY_PID, KEY_TID, KEY_CGROUP, KEY_SYM, KEY_SRCLINE }, 6 },
		.addresses = options->outcome,
		.unnamed_offsets = !options->outcome,
	};

	return (struct samples){ profile__new(kept, options->info, options->catalog),
				 INTERN_OF(struct program) };
}

static void samples__release(struct samples *samples)
{
	profile__free(MOVE(samples->profile));
	intern__clear(&samples->programs);
	vec_free(&samples->recent);
}

static size_t samples__memory(const struct samples *samples)
{
	return profile__memory(samples->profile) + intern__memory(&samples->programs) +
	       samples->recent.count * sizeof(struct recent_sample);
}

static uint32_t add_program(struct samples *samples, struct program program, const char *name,
			    const char *command)
{
	struct names *names = &samples->profile->names;

	program.name = names__add_text(names, name);
	program.command = strings__add(&names->texts, command, MAX_COMMAND_LENGTH);
	return intern__add(&samples->programs, &program);
}

static void add_sample(struct history *history, const struct task *task, const struct event *event)
{
	struct samples *samples = &history->samples;
	uint32_t group = add_program(samples, (struct program){ task->id, task->execs }, task->comm,
				     task__command(task));
	uint32_t entry = profile__add(samples->profile, event, group);

	if (history->options.window_ns)
		vec_push(&samples->recent,
			 (struct recent_sample){ event->time_ns,
						 amount__of_sample(&event->sample).period, entry });
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct history *history = container_of(sink, struct history, sink);
	LOCKED(&history->lock);
	const struct task *task = tasks__apply(history->tasks, event);

	history->stats.sink.event(&history->stats.sink, event);
	if (event->type == EVENT_SAMPLE)
		add_sample(history, task, event);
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
	history->tasks = tasks__new((struct tasks_options){
		.gaps = options->outcome ? &options->outcome->damaged_chunks : NULL });
	stats__init(&history->stats, options->info, options->catalog);
	history->samples = samples__new(options);
	return history;
}

void history__free(struct history *history)
{
	if (!history)
		return;
	tasks__free(history->tasks);
	stats__release(&history->stats);
	samples__release(&history->samples);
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

	DROP_BEFORE(&history->samples.recent, from_ns);
	DROP_BEFORE(&history->recent_idle, from_ns);
	tasks__sweep(history->tasks, history->tidied_ns);
	history->tidied_ns = history->now_ns;
}

/* Keeps only the latest recent samples that fit in about `bytes`. False if that is not all. */
static bool shrink(struct history *history, size_t bytes)
{
	struct samples *from = &history->samples, to = samples__new(&history->options);
	const struct profile *old = from->profile;
	AUTO(free) uint32_t *stacks = xcalloc(paths__count(&old->stacks), sizeof(*stacks));
	size_t left = from->recent.count;

	while (left &&
	       samples__memory(&to) + (from->recent.count - left) * sizeof(*to.recent.items) <
		       bytes) {
		struct recent_sample *sample = &from->recent.items[--left];
		const struct program *program = samples__program(
			from,
			profile__labels(old, profile__entry(old, sample->entry).labels).group);
		uint32_t group = add_program(&to, *program, profile__text(old, program->name),
					     profile__text(old, program->command));

		sample->entry = profile__adopt(to.profile, old, stacks, sample->entry, group,
					       (struct amount){ 1, sample->period });
	}
	for (size_t i = left; i < from->recent.count; i++)
		vec_push(&to.recent, from->recent.items[i]);
	samples__release(from);
	*from = to;
	return !left;
}

static void forget_the_past(struct history *history)
{
	const struct samples *samples = &history->samples;

	tidy(history);
	history->start_ns = window_start_ns(history);
	if (!shrink(history, history->options.memory_limit / 4))
		history->start_ns =
			samples->recent.count
				? min_u64(samples->recent.items[0].time_ns, history->now_ns)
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
	if (profile__cache_memory(history->samples.profile) > limit / 2)
		profile__use_catalog(history->samples.profile, history->options.catalog);
	if (samples__memory(&history->samples) > limit)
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

	return samples__memory(&history->samples) + profile__cache_memory(history->samples.profile);
}

struct stats_counts history__counts(struct history *history)
{
	LOCKED(&history->lock);

	return history->stats.counts;
}

static struct thread_state state_of(const struct history *history, struct labels labels)
{
	const struct program *program = samples__program(&history->samples, labels.group);
	const struct task *task = tasks__find(history->tasks, labels.pid);
	const struct model *model = tasks__model(history->tasks);
	const struct thread *thread = model__thread(model, labels.tid);

	if (!task || task->id != program->task || task->ended)
		return (struct thread_state){ TASK_EXITED, TASK_EXITED };
	if (task->execs != program->execs)
		return (struct thread_state){ TASK_REPLACED, TASK_REPLACED };
	bool exited = model__process(model, labels.pid) &&
		      (!thread || thread->process->pid != labels.pid);

	return (struct thread_state){ TASK_ALIVE, exited ? TASK_EXITED : TASK_ALIVE };
}

/* All but the samples. */
static struct snapshot *describe(const struct history *history)
{
	const struct history_options *options = &history->options;
	struct snapshot *snapshot = xmalloc(sizeof(*snapshot));
	const struct profile *profile = history->samples.profile;

	*snapshot = (struct snapshot){
		.info = options->info,
		.outcome = options->outcome,
		.states = xcalloc(profile->labels.count + 1, sizeof(*snapshot->states)),
		.counts = history->stats.counts,
		.all = { history->now_ns - history->start_ns, history->idle_samples },
		.recent = { history->now_ns - window_start_ns(history),
			    recent_idle_samples(history) },
		.has_forgotten = history->has_forgotten,
		.has_ended = history->has_ended,
	};
	for (size_t i = 0; i < profile->labels.count; i++)
		snapshot->states[i] = state_of(history, profile__labels(profile, i));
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

	snapshot->samples.profile = profile__copy(history->samples.profile);
	snapshot->samples.programs = intern__copy_items(&history->samples.programs);
	vec_copy(&snapshot->samples.recent, &history->samples.recent);
	DROP_BEFORE(&snapshot->samples.recent, from_ns);
	return snapshot;
}

struct snapshot *history__snapshot(struct history *history, struct found_names *names)
{
	struct snapshot *snapshot = copy(history);

	/* Outside the lock, which arriving samples wait for. */
	if (names)
		found_names__apply(names, &snapshot->samples.profile->names);
	same_names__label(&snapshot->samples.profile->names);
	return snapshot;
}

struct snapshot *history__hand_over(struct history *history)
{
	LOCKED(&history->lock);
	struct snapshot *snapshot = describe(history);

	profile__finish(history->samples.profile);
	snapshot->samples = history->samples;
	history->samples = samples__new(&history->options);
	return snapshot;
}

void snapshot__free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	samples__release(&snapshot->samples);
	free(snapshot->states);
	free(snapshot);
}
