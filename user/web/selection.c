#include "web/selection.h"

#include "base/text.h"

/* A browser's numbers may have a fraction. */
static bool parse_time(const char *text, uint64_t *ns)
{
	char *end;

	if (!text)
		return true;
	double value = strtod(text, &end);

	*ns = value >= (double)INT64_MAX ? UINT64_MAX : value > 0 ? (uint64_t)value : 0;
	return end > text && !*end;
}

static bool parse_ids(const char *text, struct u64map *ids)
{
	AUTO(free) char *copy = text ? xstrdup(text) : NULL;

	for (char *rest = copy; rest;) {
		const char *word = strsep(&rest, ",");
		uint64_t id = (uint32_t)PID_OUTSIDE;

		if (strcmp(word, "-1") && parse_u64(word, &id))
			return false;
		u64map__set(ids, id, 1);
	}
	return true;
}

static bool has_id(const struct u64map *ids, int32_t id)
{
	return !ids->count || u64map__get(ids, (uint32_t)id);
}

/* Of a wait, which ends at its sample, only the part inside the range counts. */
static uint64_t weight_within(const struct timed_sample *sample, bool is_span, uint64_t from_ns,
			      uint64_t to_ns)
{
	if (!is_span)
		return sample->time_ns >= from_ns && sample->time_ns < to_ns ? sample->period : 0;
	uint64_t start_ns =
		max_u64(sample->time_ns - min_u64(sample->time_ns, sample->period), from_ns);
	uint64_t end_ns = min_u64(sample->time_ns, to_ns);

	return !from_ns && to_ns == UINT64_MAX ? sample->period
					       : end_ns - min_u64(start_ns, end_ns);
}

struct amount *select_samples(const struct timed_samples *samples, const struct profile *profile,
			      const struct request *request)
{
	struct u64map pids = { 0 }, tids = { 0 };
	uint64_t from_ns = 0, to_ns = UINT64_MAX;
	bool is_good = parse_time(request__parameter(request, "from"), &from_ns) &&
		       parse_time(request__parameter(request, "to"), &to_ns) &&
		       parse_ids(request__parameter(request, "pid"), &pids) &&
		       parse_ids(request__parameter(request, "tid"), &tids);
	struct amount *amounts =
		is_good ? xcalloc(profile->entries.count + 1, sizeof(*amounts)) : NULL;

	for (size_t i = 0; amounts && i < samples->count; i++) {
		const struct timed_sample *sample = &samples->items[i];
		struct labels labels =
			profile__labels(profile, profile__entry(profile, sample->entry).labels);
		bool is_span = profile->totals[labels.counter].counter.weighing == WEIGH_SPANS;
		uint64_t weight = weight_within(sample, is_span, from_ns, to_ns);

		if (weight && has_id(&pids, labels.pid) && has_id(&tids, labels.tid))
			amount__add(&amounts[sample->entry], (struct amount){ 1, weight });
	}
	u64map__clear(&pids);
	u64map__clear(&tids);
	return amounts;
}
