#include "output/sample_types.h"

#include <ctype.h>

void make_identifier(char *name)
{
	for (; *name; name++)
		if (!isalnum((uint8_t)*name))
			*name = '_';
}

struct sample_types sample_types__of(const struct counter *counter, bool is_main)
{
	if (counter->weighing == WEIGH_BYTES && !strcmp(counter->name, LIVE_COUNTER))
		return (struct sample_types){ "inuse_space", "bytes", "inuse_objects" };
	if (counter->weighing == WEIGH_BYTES)
		return (struct sample_types){ "alloc_space", "bytes", "alloc_objects" };
	struct sample_types types = { .unit = counter->weighing == WEIGH_COUNTS ? "count"
										: "nanoseconds" };
	const char *name = *counter->name ? counter->name : "events";

	snprintf(types.weight, sizeof(types.weight), "%s",
		 counter->weighing == WEIGH_TICKS && is_main ? "cpu" : name);
	make_identifier(types.weight);
	if (counter->weighing != WEIGH_SPANS)
		snprintf(types.count, sizeof(types.count), "%s%ssamples",
			 is_main ? "" : types.weight, is_main ? "" : "_");
	return types;
}

bool is_cpu_time(const struct profile *profile, uint32_t counter)
{
	for (uint32_t earlier = 0; earlier < counter; earlier++)
		if (profile->totals[earlier].counter.weighing == WEIGH_TICKS)
			return false;
	return profile->totals[counter].counter.weighing == WEIGH_TICKS;
}

static int compare_entries(const void *left, const void *right, void *profile)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return compare_u64(profile__entry(profile, a).labels, profile__entry(profile, b).labels)
		       ?: compare_u64(a, b);
}

uint32_t *entries_by_labels(const struct profile *profile)
{
	size_t count = profile->entries.count;
	uint32_t *entries = xcalloc(count + 1, sizeof(*entries));

	for (size_t i = 0; i < count; i++)
		entries[i] = i;
	qsort_r(entries, count, sizeof(*entries), compare_entries, (void *)profile);
	return entries;
}
