#include "profile/profile.h"

#include "base/intern.h"
#include "profile/cgroup.h"

#define RECENT_THREADS 256

struct label_ids {
	uint32_t comm, cgroup;
	int32_t pid, tid;
	uint32_t cpu, counter;
};

struct entry_key {
	uint32_t labels, user_stack, kernel_stack;
	uint16_t truncated, lacks_unwind_info;
};

struct counter_total {
	struct amount amount;
	uint64_t latest_period;
	bool uneven;
};

struct profile {
	struct sink sink;
	bool by[KEY_COUNT];
	struct strings texts, cgroup_paths;
	VEC(uint32_t) cgroup_names; /* by path */
	struct intern labels;
	uint32_t recent_labels[RECENT_THREADS]; /* by tid; mostly those of its next sample too */
	struct intern keys;
	VEC(struct amount) sums; /* by key */
	struct counter_total totals[SOURCE_MAX_COUNTERS];
};

static uint32_t add_text(struct strings *table, const char *text)
{
	return strings__add(table, text, strlen(text));
}

static uint32_t name_cgroup(struct profile *profile, const char *path)
{
	uint32_t id = add_text(&profile->cgroup_paths, path);

	if (id == profile->cgroup_names.count) {
		AUTO(free) char *name = cgroup_name(path);

		vec_push(&profile->cgroup_names, add_text(&profile->texts, name));
	}
	return profile->cgroup_names.items[id];
}

/* A thread's name is too short to repay a call of strcmp. */
static bool has_text(const struct profile *profile, uint32_t id, const char *text)
{
	const char *known = strings__text(&profile->texts, id);

	for (; *known && *known == *text; known++)
		text++;
	return *known == *text;
}

static uint32_t labels_of(struct profile *profile, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	const bool *by = profile->by;
	uint32_t *recent = &profile->recent_labels[(uint32_t)event->tid % RECENT_THREADS];
	const struct label_ids *old =
		profile->labels.count ? intern__item(&profile->labels, *recent) : NULL;
	struct label_ids labels = {
		.cgroup = by[KEY_CGROUP] ? name_cgroup(profile, sample->cgroup) : 0,
		.pid = by[KEY_PID] ? event->pid : 0,
		.tid = by[KEY_TID] ? event->tid : 0,
		.cpu = by[KEY_CPU] ? sample->cpu : 0,
		.counter = sample->counter,
	};

	if (by[KEY_COMM])
		labels.comm = old && has_text(profile, old->comm, sample->comm)
				      ? old->comm
				      : add_text(&profile->texts, sample->comm);
	if (!old || old->comm != labels.comm || old->cgroup != labels.cgroup ||
	    old->pid != labels.pid || old->tid != labels.tid || old->cpu != labels.cpu ||
	    old->counter != labels.counter)
		*recent = intern__add(&profile->labels, &labels);
	return *recent;
}

static struct amount *sum_of(struct profile *profile, const struct entry_key *key)
{
	uint32_t id = intern__add(&profile->keys, key);

	vec_extend(&profile->sums, (size_t)id + 1);
	return &profile->sums.items[id];
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct profile *profile = container_of(sink, struct profile, sink);
	const struct sample_event *sample = &event->sample;

	if (event->type != EVENT_SAMPLE)
		return 0;
	struct entry_key key = { labels_of(profile, event), sample->user_stack,
				 sample->kernel_stack, stack_end__is_truncated(sample->end),
				 sample->end == STACK_NO_UNWIND_INFO };
	struct counter_total *total = &profile->totals[sample->counter];

	amount__add(sum_of(profile, &key), (struct amount){ 1, sample->period });
	total->uneven |= total->amount.samples && total->latest_period != sample->period;
	total->latest_period = sample->period;
	amount__add(&total->amount, (struct amount){ 1, sample->period });
	return 0;
}

struct profile *profile__new(const struct keys *keys)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->sink.event = on_event;
	for (size_t i = 0; i < keys->count; i++)
		profile->by[keys->items[i]] = true;
	profile->labels = INTERN_OF(struct label_ids);
	profile->keys = INTERN_OF(struct entry_key);
	add_text(&profile->texts, "");
	return profile;
}

void profile__free(struct profile *profile)
{
	if (!profile)
		return;
	strings__clear(&profile->texts);
	strings__clear(&profile->cgroup_paths);
	vec_free(&profile->cgroup_names);
	intern__clear(&profile->labels);
	intern__clear(&profile->keys);
	vec_free(&profile->sums);
	free(profile);
}

struct sink *profile__sink(struct profile *profile)
{
	return &profile->sink;
}

size_t profile__entry_count(const struct profile *profile)
{
	return profile->keys.count;
}

struct profile_entry profile__entry(const struct profile *profile, size_t index)
{
	const struct entry_key *key = intern__item(&profile->keys, index);
	struct amount sum = profile->sums.items[index];

	return (struct profile_entry){ key->labels,	      key->user_stack, key->kernel_stack,
				       key->truncated,	      sum.samples,     sum.period,
				       key->lacks_unwind_info };
}

struct labels profile__labels(const struct profile *profile, uint32_t id)
{
	const struct label_ids *ids = intern__item(&profile->labels, id);

	return (struct labels){
		.comm = strings__text(&profile->texts, ids->comm),
		.cgroup = strings__text(&profile->texts, ids->cgroup),
		.pid = ids->pid,
		.tid = ids->tid,
		.cpu = ids->cpu,
		.counter = ids->counter,
	};
}

uint64_t profile__samples(const struct profile *profile, uint32_t counter)
{
	return profile->totals[counter].amount.samples;
}

struct amount profile__amount(const struct profile *profile, uint32_t counter)
{
	return profile->totals[counter].amount;
}

bool profile__is_uneven(const struct profile *profile, uint32_t counter)
{
	return profile->totals[counter].uneven;
}
