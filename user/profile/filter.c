#include "profile/filter.h"

#include <errno.h>

#include "base/hash.h"
#include "base/log.h"
#include "profile/cgroup.h"

static void release_names(struct name_list *list)
{
	vec_for_each(name, list)
		free(*name);
	vec_free(list);
}

void filter__release(struct filter *filter)
{
	release_names(&filter->comms);
	release_names(&filter->dsos);
	release_names(&filter->cgroups);
	release_names(&filter->events);
	release_names(&filter->namespaces);
	release_names(&filter->pods);
	release_names(&filter->containers);
	vec_free(&filter->pids);
	vec_free(&filter->tids);
	vec_free(&filter->cpus);
}

static bool asks_for_place(const struct filter *filter)
{
	return filter->cgroups.count || filter->namespaces.count || filter->pods.count ||
	       filter->containers.count;
}

static bool needs_samples(const struct filter *filter)
{
	return filter->dsos.count || asks_for_place(filter) || filter->events.count ||
	       filter->cpus.count || filter->from.set || filter->to.set;
}

bool filter__is_empty(const struct filter *filter)
{
	return !needs_samples(filter) && !filter->comms.count && !filter->pids.count &&
	       !filter->tids.count;
}

static bool passes_name(const struct name_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->items[i], name))
			return true;
	return !list->count;
}

static bool passes_number(const struct range_list *list, int64_t number)
{
	for (size_t i = 0; i < list->count; i++)
		if (number >= list->items[i].first && number <= list->items[i].last)
			return true;
	return !list->count;
}

static bool passes_thread(const struct filter *filter, int32_t pid, int32_t tid, const char *comm)
{
	return passes_number(&filter->pids, pid) && passes_number(&filter->tids, tid) &&
	       passes_name(&filter->comms, comm);
}

bool filter__selects_thread(const struct filter *filter, int32_t pid, int32_t tid, const char *comm)
{
	return !needs_samples(filter) && passes_thread(filter, pid, tid, comm);
}

struct place {
	const char *path;
	struct container_path where;
	struct container_names names;
};

static bool is_cgroup(const struct place *place, const char *pattern)
{
	return cgroup_matches(place->path, pattern) ||
	       container_names__match(&place->names, place->where.pod_uid, pattern);
}

static bool is_pod(const struct place *place, const char *pattern)
{
	return !strcmp(pattern, place->where.pod_uid) ||
	       container_names__match_pod(&place->names, place->where.pod_uid, pattern);
}

static bool is_container(const struct place *place, const char *pattern)
{
	return (place->where.length && *pattern != '/' && cgroup_matches(place->path, pattern)) ||
	       container_names__match_container(&place->names, place->where.pod_uid, pattern);
}

static bool passes_patterns(const struct name_list *list, const struct place *place,
			    bool (*matches)(const struct place *place, const char *pattern))
{
	for (size_t i = 0; i < list->count; i++)
		if (matches(place, list->items[i]))
			return true;
	return !list->count;
}

static bool passes_place(struct filter_sink *sink, const struct sample_event *sample)
{
	const struct filter *filter = sink->filter;
	const char *container = sample->container ?: "";
	uint64_t hash = hash_bytes(sample->cgroup, strlen(sample->cgroup)) ^
			hash_bytes(container, strlen(container)) << 1;
	struct place_verdict *known = &sink->places[hash % ARRAY_SIZE(sink->places)];

	if (known->is_set && known->hash == hash)
		return known->passes;
	struct place place = { sample->cgroup, container_path__parse(sample->cgroup),
			       container_names__unpack(container) };

	*known = (struct place_verdict){
		hash, true,
		passes_patterns(&filter->cgroups, &place, is_cgroup) &&
			passes_name(&filter->namespaces, place.names.namespace) &&
			passes_patterns(&filter->pods, &place, is_pod) &&
			passes_patterns(&filter->containers, &place, is_container)
	};
	return known->passes;
}

static bool passes_dso(const struct filter_sink *sink, const struct sample_event *sample)
{
	const struct name_list *list = &sink->filter->dsos;
	const struct catalog *catalog = sink->catalog;

	if (!list->count)
		return true;
	uint32_t stack = sample->kernel_stack ?: sample->user_stack;
	uint32_t leaf = stack ? catalog__stack(catalog, stack).frame : 0;
	struct dso dso = catalog__dso(catalog, catalog__frame(catalog, leaf).dso);

	return passes_name(list, catalog__string(catalog, dso.name)) ||
	       passes_name(list, catalog__string(catalog, dso.path));
}

static bool passes(struct filter_sink *sink, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	const struct filter *filter = sink->filter;

	return passes_number(&filter->cpus, sample->cpu) &&
	       passes_thread(filter, event->pid, event->tid, sample->comm) &&
	       passes_dso(sink, sample) && (!asks_for_place(filter) || passes_place(sink, sample));
}

/* Of a span that was timed exactly, only the part within the range is kept. */
static bool cut_to_time(const struct filter_sink *sink, struct event *event)
{
	uint64_t end_ns = event->time_ns, start_ns = end_ns - min_u64(event->sample.period, end_ns);

	if (!event->sample.exact || !(sink->span_counters >> event->sample.counter & 1))
		return end_ns >= sink->from_ns && end_ns <= sink->to_ns;
	if (start_ns >= sink->from_ns && end_ns <= sink->to_ns)
		return true;
	event->time_ns = min_u64(end_ns, sink->to_ns);
	event->sample.period = event->time_ns - max_u64(start_ns, sink->from_ns);
	return event->time_ns > max_u64(start_ns, sink->from_ns);
}

static int on_event(struct sink *base, const struct event *event)
{
	struct filter_sink *sink = container_of(base, struct filter_sink, sink);

	if (event->type != EVENT_SAMPLE)
		return sink->next->event(sink->next, event);
	uint64_t bit = 1ULL << event->sample.counter;
	struct event kept = *event;
	bool is_kept = (sink->counters | sink->wall_parts) & bit && cut_to_time(sink, &kept) &&
		       passes(sink, event);
	int err = sink->all_samples ? sink->all_samples->event(sink->all_samples, event) : 0;

	sink->seen += is_kept || !(sink->uncounted & bit);
	sink->passed += is_kept;
	sink->waits_dropped += !is_kept && sink->wait_counters & bit;
	if (!err && is_kept && sink->counters & bit)
		err = sink->next->event(sink->next, &kept);
	kept.sample.counter = sink->wall;
	return err ?: is_kept && sink->wall_parts & bit ? sink->next->event(sink->next, &kept) : 0;
}

/* perf appends modifiers to an event's name, as in `cycles:ppp`. A tracepoint's name is none. */
static bool is_modifiers(const char *text)
{
	return text[0] == ':' && text[1] && !text[1 + strspn(text + 1, "ukhIGHpPSDWebR")];
}

static uint64_t counters_named(const struct source_info *info, const char *name)
{
	size_t length = strlen(name);
	uint64_t exact = 0, modified = 0;

	for (uint32_t i = 0; i < info->counter_count; i++) {
		if (strncmp(name, info->counters[i], length))
			continue;
		exact |= (uint64_t)!info->counters[i][length] << i;
		modified |= (uint64_t)is_modifiers(info->counters[i] + length) << i;
	}
	return exact ?: modified;
}

static int choose_counters(struct filter_sink *sink, const struct source_info *info)
{
	uint64_t wall = source_info__counters(info, COUNTER_WALL);
	uint64_t wakers = source_info__counters(info, COUNTER_WAKER);
	uint64_t queues = source_info__counters(info, COUNTER_QUEUED);
	uint64_t running = source_info__counters(info, COUNTER_RUNNING);

	sink->span_counters = sink->wait_counters | queues;
	sink->uncounted = queues | wakers;
	sink->counters = sink->filter->events.count ? 0 : ~(wall | wakers);
	for (size_t at = 0; at < sink->filter->events.count; at++) {
		const char *name = sink->filter->events.items[at];
		uint64_t found = counters_named(info, name);

		if (!found)
			return log_fail(
				-ENOENT,
				"the recording has no event `%s`; `truestack report` shows those that it has",
				name);
		sink->counters |= found;
	}
	if (sink->counters & wall) {
		sink->wall = __builtin_ctzll(wall);
		sink->wall_parts = sink->span_counters | (running & -running);
	}
	return 0;
}

static uint64_t bound_ns(struct time_bound bound, const struct source_info *info, uint64_t unset)
{
	return bound.set ? bound.ns + (bound.relative ? info->start_ns : 0) : unset;
}

int filter_sink__init(struct filter_sink *sink, const struct filter *filter,
		      const struct source_info *info, const struct catalog *catalog,
		      struct sink *next)
{
	*sink = (struct filter_sink){
		.sink.event = on_event,
		.wait_counters = source_info__counters(info, COUNTER_BLOCKED),
		.next = next,
		.filter = filter,
		.catalog = catalog,
		.from_ns = bound_ns(filter->from, info, 0),
		.to_ns = bound_ns(filter->to, info, UINT64_MAX),
	};
	if (sink->to_ns < info->start_ns)
		log_warning(
			"--time ends before the recording starts, at %.6f; write +SECONDS to count from its start",
			(double)info->start_ns / NS_PER_SEC);
	return choose_counters(sink, info);
}
