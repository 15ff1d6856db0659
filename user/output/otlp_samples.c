#include "output/otlp_samples.h"

#include <fnmatch.h>

#include "output/profile_export.h"
#include "output/sample_types.h"

static bool is_program(const char *path)
{
	return path[0] == '/' && path[1] != '/' && fnmatch("*.so", path, 0) &&
	       !strstr(strrchr(path, '/'), ".so.");
}

/*
 * The path that an exec was given may be a script's or a link's, and a process that was found
 * running has none. But its executable is the first file that it maps.
 */
static void follow_executable(struct otlp_samples *samples, const struct event *event)
{
	struct u64map *known = &samples->executables;
	bool is_born = event->type == EVENT_FORK && event->pid == event->tid;
	uint32_t pid = event->pid, path = 0;

	if (is_born || event->type == EVENT_EXEC)
		u64map__remove(known, pid);
	if (is_born && !event->synthesized)
		path = u64map__get(known, (uint32_t)event->fork.ppid);
	if (event->type == EVENT_MMAP && !u64map__get(known, pid) && is_program(event->mmap.path))
		path = names__add_text(&samples->profile->names, event->mmap.path);
	if (path)
		u64map__set(known, pid, path);
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct otlp_samples *samples = container_of(sink, struct otlp_samples, sink);
	struct otlp_group group = { origins__take(samples->origins, event) };

	samples->stats.sink.event(&samples->stats.sink, event);
	follow_executable(samples, event);
	if (event->type != EVENT_SAMPLE)
		return 0;
	group.executable = u64map__get(&samples->executables, (uint32_t)event->pid);
	profile__add(samples->profile, event, intern__add(&samples->groups, &group));
	return 0;
}

struct otlp_samples *otlp_samples__new(const struct source_info *info,
				       const struct catalog *catalog)
{
	const struct profile_options options = {
		{ { KEY_COMM, KEY_PID, KEY_TID, KEY_SYM, KEY_SRCLINE }, 5 }, .addresses = true
	};
	struct otlp_samples *samples = xmalloc(sizeof(*samples));

	*samples = (struct otlp_samples){ .sink = { on_event },
					  .info = info,
					  .catalog = catalog,
					  .profile = profile__new(options, info, catalog),
					  .origins = origins__new(NULL),
					  .groups = INTERN_OF(struct otlp_group) };
	stats__init(&samples->stats, info, NULL);
	return samples;
}

void otlp_samples__free(struct otlp_samples *samples)
{
	if (!samples)
		return;
	profile__free(samples->profile);
	origins__free(samples->origins);
	intern__clear(&samples->groups);
	u64map__clear(&samples->executables);
	stats__release(&samples->stats);
	vec_free(&samples->rows);
	free(samples->losses);
	free(samples);
}

void otlp_samples__finish(struct otlp_samples *samples, const struct read_outcome *outcome)
{
	const struct profile *profile = samples->profile;
	AUTO(free) uint32_t *entries = entries_by_labels(profile);
	struct unit units[SOURCE_MAX_COUNTERS];

	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		units[i] = is_cpu_time(profile, i) ? unit__of(&profile->totals[i])
						   : (struct unit){ .count = 1, .weight = 1 };
	for (size_t i = 0; i < profile->entries.count; i++) {
		uint32_t entry = entries[i];
		uint64_t value = unit__convert_next(&units[profile__counter_of(profile, entry)],
						    profile->amounts.items[entry].period);

		if (value)
			vec_push(&samples->rows, (struct otlp_row){ entry, value });
	}
	samples->duration_ns =
		max_u64(outcome->end_ns, samples->info->start_ns) - samples->info->start_ns;
	samples->losses = describe_losses(&samples->stats.counts, outcome);
}
