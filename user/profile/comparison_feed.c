#include "profile/comparison_feed.h"

#include <errno.h>

#include "base/log.h"
#include "profile/cgroup.h"
#include "profile/stable_names.h"
#include "profile/stackfeed.h"
#include "profile/units.h"

struct pairing {
	struct stackfeed stacks;
	struct compared_event event;
	const struct keys *keys;
	struct u64map labels; /* calls by the texts of a thread's name and a cgroup's path */
	VEC(bool) is_noted; /* by routine: this side has had it */
};

struct comparison_feed {
	struct sink sink;
	struct comparison *comparison;
	VEC(struct pairing *) pairings;
	struct pairing *by_counter[SIDE_COUNT][SOURCE_MAX_COUNTERS];
	enum side side;
	struct stats stats;
};

/* A program may have been renamed, so AFTER's object replaces BEFORE's. */
static void note_object(struct pairing *pairing, uint32_t routine, const char *object)
{
	struct compared_event *event = &pairing->event;
	uint32_t text = stacktree__add_text(&event->tree, object);

	vec_extend(&event->objects, (size_t)routine + 1);
	vec_extend(&pairing->is_noted, (size_t)routine + 1);
	if (pairing->is_noted.items[routine] && event->objects.items[routine] != text)
		text = stacktree__add_text(&event->tree, "[several]");
	event->objects.items[routine] = text;
	pairing->is_noted.items[routine] = true;
}

/* Offsets mean nothing in another build, so all of an object's unnamed code is one function. */
static char *unnamed_code(const struct frame *frame, const char *object)
{
	bool bracketed = object[0] == '[';

	if (!frame->dso)
		return xstrdup(object);
	return xasprintf("[%.*s+?]", (int)strcspn(object + bracketed, bracketed ? "]" : ""),
			 object + bracketed);
}

static uint32_t rename_stably(struct stackfeed *stacks, const struct frame *frame, const char *name,
			      const char *object, enum routine_kind kind)
{
	struct pairing *pairing = container_of(stacks, struct pairing, stacks);
	/* The names of anonymous memory may hold a pid. */
	bool is_anonymous = catalog__dso(stacks->catalog, frame->dso).kind == DSO_ANON;
	AUTO(free) char *dso = stable_object_name(is_anonymous ? "[anonymous]" : object);
	AUTO(free)
	char *sym = frame->symbol ? stable_function_name(name) : unnamed_code(frame, dso);
	uint32_t routine =
		stacktree__add_routine(stacks->tree, keys__has(pairing->keys, KEY_SYM) ? sym : dso,
				       keys__has(pairing->keys, KEY_DSO) ? dso : "", kind);

	note_object(pairing, routine, dso);
	return routine;
}

static uint32_t add_label(struct pairing *pairing, const struct sample_event *sample)
{
	bool by_comm = keys__has(pairing->keys, KEY_COMM);
	bool by_cgroup = keys__has(pairing->keys, KEY_CGROUP);
	struct stacktree *tree = &pairing->event.tree;
	const char *comm = by_comm ? sample->comm : "";

	if (!by_comm && !by_cgroup)
		return 0;
	uint64_t key = (uint64_t)stacktree__add_text(tree, comm) << 32;

	key |= stacktree__add_text(tree, by_cgroup ? sample->cgroup : "");
	if (!u64map__get(&pairing->labels, key)) {
		AUTO(free) char *cgroup = by_cgroup ? cgroup_name(sample->cgroup) : xstrdup("");
		uint32_t routine = stacktree__add_routine(tree, comm, cgroup, ROUTINE_LABEL);

		u64map__set(&pairing->labels, key, stacktree__add_call(tree, 0, routine));
	}
	return u64map__get(&pairing->labels, key);
}

static void add_sample(struct pairing *pairing, enum side side, const struct sample_event *sample)
{
	double weight = (double)(sample->period ?: 1);
	uint32_t call = add_label(pairing, sample);

	if (keys__has(pairing->keys, KEY_SYM) || keys__has(pairing->keys, KEY_DSO))
		call = stackfeed__add(&pairing->stacks, call, sample);
	vec_extend(&pairing->event.calls, (size_t)call + 1);
	tally__add(&pairing->event.calls.items[call].of[side],
		   tally__of_sample(weight, sample->exact));
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct comparison_feed *feed = container_of(sink, struct comparison_feed, sink);

	if (event->type == EVENT_SAMPLE && feed->by_counter[feed->side][event->sample.counter])
		add_sample(feed->by_counter[feed->side][event->sample.counter], feed->side,
			   &event->sample);
	feed->stats.sink.event(&feed->stats.sink, event);
	feed->comparison->recordings[feed->side].counts = feed->stats.counts;
	return 0;
}

/* perf spells an event's precision after a colon, and picks it by what the machine can do. */
static char *plain_name(const char *name)
{
	const char *colon = strrchr(name, ':');

	if (colon && !colon[1 + strspn(colon + 1, "pPH")])
		return xstrndup(name, colon - name);
	return xstrdup(name);
}

static struct pairing *add_pairing(struct comparison_feed *feed, const char *name)
{
	struct pairing *pairing = xcalloc(1, sizeof(*pairing));
	struct compared_event *event = &pairing->event;

	stacktree__init(&event->tree);
	event->name = stacktree__text(&event->tree, stacktree__add_text(&event->tree, name));
	event->is_time = counter_is_cpu_time(name) || !strcmp(name, OFF_CPU_COUNTER);
	pairing->keys = &feed->comparison->options.keys;
	pairing->stacks = (struct stackfeed){ .tree = &event->tree, .rename = rename_stably };
	vec_push(&feed->pairings, pairing);
	vec_push(&feed->comparison->events, event);
	return pairing;
}

static void pair_counter(struct comparison_feed *feed, uint32_t counter)
{
	const struct compared_recording *recordings = feed->comparison->recordings;
	AUTO(free) char *name = plain_name(recordings[BEFORE].info->counters[counter]);

	for (uint32_t i = 0; i < recordings[AFTER].info->counter_count; i++) {
		AUTO(free) char *other = plain_name(recordings[AFTER].info->counters[i]);

		if (!feed->by_counter[AFTER][i] && !strcmp(name, other)) {
			feed->by_counter[BEFORE][counter] = add_pairing(feed, name);
			feed->by_counter[AFTER][i] = feed->by_counter[BEFORE][counter];
			return;
		}
	}
}

static void warn_of_unpaired(const struct comparison_feed *feed, enum side side)
{
	const struct compared_recording *recording = &feed->comparison->recordings[side];

	for (uint32_t i = 0; i < recording->info->counter_count; i++)
		if (!feed->by_counter[side][i])
			log_warning("only %s has the event %s, so it is not compared",
				    recording->path, recording->info->counters[i]);
}

int comparison_feed__new(struct comparison *comparison, struct comparison_feed **out)
{
	AUTO(comparison_feed__free) struct comparison_feed *feed = xcalloc(1, sizeof(*feed));

	feed->sink.event = on_event;
	feed->comparison = comparison;
	for (uint32_t i = 0; i < comparison->recordings[BEFORE].info->counter_count; i++)
		pair_counter(feed, i);
	warn_of_unpaired(feed, BEFORE);
	warn_of_unpaired(feed, AFTER);
	if (!feed->pairings.count)
		return log_fail(
			-EINVAL,
			"the recordings have no event in common; make both with the same -e");
	*out = MOVE(feed);
	return 0;
}

void comparison_feed__free(struct comparison_feed *feed)
{
	if (!feed)
		return;
	vec_for_each(item, &feed->pairings) {
		struct pairing *pairing = *item;

		stackfeed__clear(&pairing->stacks);
		u64map__clear(&pairing->labels);
		vec_free(&pairing->is_noted);
		stacktree__release(&pairing->event.tree);
		vec_free(&pairing->event.rows);
		vec_free(&pairing->event.calls);
		vec_free(&pairing->event.objects);
		free(pairing);
	}
	vec_free(&feed->pairings);
	vec_free(&feed->comparison->events);
	stats__release(&feed->stats);
	free(feed);
}

struct sink *comparison_feed__sink(struct comparison_feed *feed, enum side side,
				   const struct catalog *catalog)
{
	feed->side = side;
	stats__release(&feed->stats);
	stats__init(&feed->stats, catalog);
	stats__set_source(&feed->stats, feed->comparison->recordings[side].info);
	vec_for_each(pairing, &feed->pairings) {
		stackfeed__clear(&(*pairing)->stacks);
		vec_free(&(*pairing)->is_noted);
		(*pairing)->stacks.catalog = catalog;
	}
	return &feed->sink;
}
