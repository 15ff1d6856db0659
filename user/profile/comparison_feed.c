#include "profile/comparison_feed.h"

#include <errno.h>

#include "base/log.h"

struct comparison_feed {
	struct sink sink;
	struct comparison *comparison;
	struct source_info shared; /* only the counters that both sides have */
	uint32_t paired[SIDE_COUNT][SOURCE_MAX_COUNTERS]; /* an index of those plus one, or 0 */
	enum side side;
	struct stats stats;
};

static int on_event(struct sink *sink, const struct event *event)
{
	struct comparison_feed *feed = container_of(sink, struct comparison_feed, sink);

	if (event->type == EVENT_SAMPLE && feed->paired[feed->side][event->sample.counter]) {
		struct event paired = *event;

		paired.sample.counter = feed->paired[feed->side][event->sample.counter] - 1;
		profile__add(feed->comparison->profile, &paired, feed->side);
	}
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

static void pair_counter(struct comparison_feed *feed, uint32_t counter)
{
	const struct compared_recording *recordings = feed->comparison->recordings;
	AUTO(free) char *name = plain_name(recordings[BEFORE].info->counters[counter]);

	for (uint32_t i = 0; i < recordings[AFTER].info->counter_count; i++) {
		AUTO(free) char *other = plain_name(recordings[AFTER].info->counters[i]);

		if (!feed->paired[AFTER][i] && !strcmp(name, other)) {
			uint32_t index = feed->shared.counter_count++;

			vec_push(&feed->comparison->events,
				 (struct compared_event){ counter__named(name), index });
			feed->shared.counters[index] = MOVE(name);
			feed->paired[BEFORE][counter] = feed->paired[AFTER][i] = index + 1;
			return;
		}
	}
}

static void warn_of_unpaired(const struct comparison_feed *feed, enum side side)
{
	const struct compared_recording *recording = &feed->comparison->recordings[side];
	AUTO(free) char *names = NULL;
	size_t count = 0;

	for (uint32_t i = 0; i < recording->info->counter_count; i++) {
		if (feed->paired[side][i])
			continue;
		AUTO(free) char *earlier = names;

		names = xasprintf("%s%s%s", earlier ?: "", earlier ? ", " : "",
				  recording->info->counters[i]);
		count++;
	}
	if (count)
		comparison__warn(feed->comparison, "only %s has the event%s %s, so %s not compared",
				 recording->path, count > 1 ? "s" : "", names,
				 count > 1 ? "they are" : "it is");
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
	if (!comparison->events.count)
		return log_fail(
			-EINVAL,
			"the recordings have no event in common; make both with the same -e");
	const struct comparison_options *options = &comparison->options;

	comparison->profile = profile__new(
		(struct profile_options){ options->keys,
					  .leaves_only = !options->children && !options->with_trees,
					  .stable_names = true },
		&feed->shared, NULL);
	*out = MOVE(feed);
	return 0;
}

void comparison_feed__free(struct comparison_feed *feed)
{
	if (!feed)
		return;
	for (uint32_t i = 0; i < feed->shared.counter_count; i++)
		free((char *)feed->shared.counters[i]);
	vec_for_each(event, &feed->comparison->events)
		vec_free(&event->rows);
	vec_for_each(warning, &feed->comparison->warnings)
		free(*warning);
	vec_free(&feed->comparison->warnings);
	profile__free(feed->comparison->profile);
	u64map__clear(&feed->comparison->objects);
	vec_free(&feed->comparison->events);
	stats__release(&feed->stats);
	free(feed);
}

struct sink *comparison_feed__sink(struct comparison_feed *feed, enum side side,
				   const struct catalog *catalog)
{
	feed->side = side;
	stats__release(&feed->stats);
	stats__init(&feed->stats, feed->comparison->recordings[side].info, NULL);
	profile__use_catalog(feed->comparison->profile, catalog);
	return &feed->sink;
}
