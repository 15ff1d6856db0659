#include "fleet/services.h"

#include "output/gzip.h"
#include "output/pprof.h"

/* Counts samples with their origin as the group. */
struct sorter {
	struct sink sink;
	struct origins *origins;
	struct profile *profile;
};

static int on_event(struct sink *sink, const struct event *event)
{
	struct sorter *sorter = container_of(sink, struct sorter, sink);
	uint32_t origin = origins__take(sorter->origins, event);

	if (event->type == EVENT_SAMPLE)
		profile__add(sorter->profile, event, origin);
	return 0;
}

static void add_part(struct service_profiles *profiles, const struct pprof *pprof,
		     const struct profile *profile, struct labels labels)
{
	char *type = xstrdup(is_cpu_time(profile, labels.counter)
				     ? "process_cpu"
				     : profile->totals[labels.counter].counter.name);

	make_identifier(type);
	vec_push(profiles,
		 (struct service_profile){ origins__get(profiles->origins, labels.group), type,
					   gzip_bytes(pprof__bytes(pprof), pprof__size(pprof)),
					   pprof__size(pprof) });
}

/* The entries from `at` to `end` have the same labels. */
static void add_service(struct service_profiles *profiles, struct pprof_options options,
			struct part_limits limits, const uint32_t *at, const uint32_t *end)
{
	const struct profile *profile = options.profile;
	const struct labels labels = profile__labels(profile, profile__entry(profile, *at).labels);

	options.counters = 1ULL << labels.counter;
	while (at < end && profile->totals[labels.counter].counter.role != COUNTER_WAKER) {
		AUTO(pprof__free) struct pprof *pprof = pprof__new(&options);
		size_t stacks = 0;

		do {
			pprof__add(pprof, *at++);
		} while (at < end && ++stacks < limits.stacks &&
			 pprof__size(pprof) < limits.plain_size);
		add_part(profiles, pprof, profile, labels);
		/* Two profiles of one series and instant could pass for copies of each other. */
		options.start_realtime_ns += NS_PER_MS;
	}
}

int service_profiles__read(struct service_profiles *profiles, const struct packing *packing)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	const struct source_info *info = reader__info(packing->reader);
	AUTO(profile__free)
	struct profile *profile = profile__new(
		(struct profile_options){ { { KEY_SYM, KEY_SRCLINE }, 2 }, .addresses = true },
		info, catalog);

	/* Of profiles with equal labels and time, the server would keep one. */
	profiles->origins = origins__new(pairs__find(packing->labels, "service_name"));
	struct sorter sorter = { { on_event }, profiles->origins, profile };
	int err = packing__read(packing, catalog, &sorter.sink);

	if (err)
		return err;
	const struct pprof_options options = {
		.catalog = catalog,
		.profile = profile,
		.frequency_hz = info->frequency_hz,
		.start_realtime_ns = info->start_realtime_ns,
		.duration_ns = max_u64(reader__outcome(packing->reader)->end_ns, info->start_ns) -
			       info->start_ns,
	};
	AUTO(free) uint32_t *entries = entries_by_labels(profile);

	for (size_t first = 0, end = 0; first < profile->entries.count; first = end) {
		while (end < profile->entries.count &&
		       profile__entry(profile, entries[end]).labels ==
			       profile__entry(profile, entries[first]).labels)
			end++;
		add_service(profiles, options, packing->limits, entries + first, entries + end);
	}
	return 0;
}

void service_profiles__release(struct service_profiles *profiles)
{
	vec_for_each(profile, profiles) {
		free(profile->type);
		vec_free(&profile->gzip);
	}
	origins__free(profiles->origins);
	vec_free(profiles);
}
