#include "fleet/services.h"

#include <ctype.h>

#include "base/intern.h"
#include "base/text.h"
#include "output/pprof.h"
#include "profile/cgroup.h"

#define KTHREADD_PID 2

static bool remove_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text) - strlen(suffix);

	if (strlen(text) <= strlen(suffix) || strcmp(text + length, suffix))
		return false;
	text[length] = 0;
	return true;
}

char *service_of_cgroup(const char *path)
{
	static const char *const passing[] = { "session-",   "run-",	    "app-",
					       "vte-spawn-", "tmux-spawn-", "init.scope" };
	AUTO(free) char *name = cgroup_name(path);

	if (!*path || *name == '/')
		return NULL;
	for (size_t i = 0; strstr(name, ".scope") && i < ARRAY_SIZE(passing); i++)
		if (!strncmp(name, passing[i], strlen(passing[i])))
			return NULL;
	if (!remove_suffix(name, ".service"))
		remove_suffix(name, ".scope");
	return MOVE(name);
}

/* Counts samples with their service in the place of the thread's name. */
struct sorter {
	struct sink sink;
	struct model *model;
	struct profile *profile;
	const char *only_service;
	struct strings cgroups;
	VEC(char *) services; /* by cgroup */
};

static const char *service_of_sample(struct sorter *sorter, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	uint32_t id = strings__add(&sorter->cgroups, sample->cgroup, strlen(sample->cgroup));

	if (id == sorter->services.count)
		vec_push(&sorter->services, service_of_cgroup(sample->cgroup));
	if (sorter->services.items[id])
		return sorter->services.items[id];
	const struct process *process = model__process(sorter->model, event->pid);
	const struct thread *leader = model__thread(sorter->model, event->pid);

	/* Kernel threads have hundreds of names, and each would be a series. */
	if (!sample->user_stack && process && !process->space->id &&
	    (process->ppid == KTHREADD_PID || process->pid == KTHREADD_PID))
		return "kernel";
	if (event->tid != event->pid && leader && leader->process == process && leader->comm[0])
		return leader->comm;
	return *sample->comm ? sample->comm : "[unknown]";
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct sorter *sorter = container_of(sink, struct sorter, sink);
	struct sink *profile = &sorter->profile->sink;
	struct event renamed = *event;
	char service[256];

	if (event->type != EVENT_SAMPLE) {
		if (event->type != EVENT_MMAP)
			model__apply(sorter->model, event);
		return 0;
	}
	snprintf(service, sizeof(service), "%s",
		 sorter->only_service ?: service_of_sample(sorter, event));
	text_sanitize(service);
	renamed.sample.comm = service;
	return profile->event(profile, &renamed);
}

static int count_samples(struct reader *reader, struct catalog *catalog, struct profile *profile,
			 const char *only_service)
{
	struct sorter sorter = { { on_event }, model__new(), profile, only_service };
	int err = reader__run(reader, catalog, &sorter.sink);

	vec_for_each(service, &sorter.services)
		free(*service);
	vec_free(&sorter.services);
	strings__clear(&sorter.cgroups);
	model__free(sorter.model);
	return err;
}

static char *type_of(const struct counter *counter)
{
	char *type = xstrdup(counter->weighing == WEIGH_TICKS ? "process_cpu" : counter->name);

	for (char *at = type; *at; at++)
		if (!isalnum((uint8_t)*at))
			*at = '_';
	return type;
}

static void add_part(struct service_profiles *profiles, const struct pprof *pprof,
		     const char *service, const struct counter *counter)
{
	struct service_profile part = { xstrdup(service), type_of(counter),
					.plain_size = pprof__size(pprof) };
	FILE *out = open_memstream(&part.gzip, &part.gzip_size);

	if (!out)
		out_of_memory();
	pprof__write(pprof, out);
	if (fclose(out))
		out_of_memory();
	vec_push(profiles, part);
}

struct sorted_entry {
	uint32_t labels, index;
};

static int compare_entries(const void *left, const void *right)
{
	const struct sorted_entry *a = left, *b = right;

	return compare_u64(a->labels, b->labels) ?: compare_u64(a->index, b->index);
}

/* Takes the entries from `at` that share its labels, and returns the first that does not. */
static const struct sorted_entry *
add_service(struct service_profiles *profiles, const struct profile *profile,
	    struct pprof_options options, struct part_limits limits, const struct sorted_entry *at)
{
	const uint32_t id = at->labels;
	const struct labels labels = profile__labels(profile, id);

	options.counters = 1ULL << labels.counter;
	while (at->labels == id && profile->totals[labels.counter].counter.role == COUNTER_WAKER)
		at++;
	while (at->labels == id) {
		AUTO(pprof__free) struct pprof *pprof = pprof__new(&options);
		size_t stacks = 0;

		do {
			pprof__add(pprof, (at++)->index);
		} while (at->labels == id && ++stacks < limits.stacks &&
			 pprof__size(pprof) < limits.plain_size);
		add_part(profiles, pprof, profile__text(profile, labels.comm),
			 &profile->totals[labels.counter].counter);
		/* Two profiles of one series and one instant could pass for copies of each other.
		 */
		options.start_realtime_ns += NS_PER_MS;
	}
	return at;
}

int service_profiles__read(struct service_profiles *profiles, struct reader *reader,
			   struct part_limits limits, const char *only_service)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	const struct source_info *info = reader__info(reader);
	AUTO(profile__free)
	struct profile *profile =
		profile__new((struct profile_options){ { { KEY_COMM, KEY_SYM, KEY_SRCLINE }, 3 },
						       .addresses = true },
			     info, catalog);
	int err = count_samples(reader, catalog, profile, only_service);

	if (err)
		return err;
	const struct pprof_options options = {
		.catalog = catalog,
		.profile = profile,
		.frequency_hz = info->frequency_hz,
		.start_realtime_ns = info->start_realtime_ns,
		.duration_ns =
			max_u64(reader__outcome(reader)->end_ns, info->start_ns) - info->start_ns,
	};
	size_t count = profile->entries.count;
	AUTO(free) struct sorted_entry *entries = xcalloc(count + 1, sizeof(*entries));

	for (size_t i = 0; i < count; i++)
		entries[i] = (struct sorted_entry){ profile__entry(profile, i).labels, i };
	qsort(entries, count, sizeof(*entries), compare_entries);
	entries[count].labels = UINT32_MAX;
	for (const struct sorted_entry *at = entries; at < entries + count;)
		at = add_service(profiles, profile, options, limits, at);
	return 0;
}

void service_profiles__release(struct service_profiles *profiles)
{
	vec_for_each(profile, profiles) {
		free(profile->service);
		free(profile->type);
		free(profile->gzip);
	}
	vec_free(profiles);
}
