#include "profile/profile.h"

#include "profile/cgroup.h"
#include "profile/same_names.h"

/* The entry that a frame last led to. It saves four look-ups, each a miss in the CPU's cache. */
struct leaf_memo {
	uint32_t labels, entry_plus_one;
};

static uint32_t add_label(struct profile *profile, enum key key, const char *text)
{
	return profile->by[key] ? names__add_text(&profile->names, *text ? text : "[none]") : 0;
}

static struct labels name_place(struct profile *profile, const struct sample_event *sample)
{
	struct container_path where = container_path__parse(sample->cgroup);
	struct container_names names = container_names__unpack(sample->container);
	AUTO(free) char *by_path = cgroup_name(sample->cgroup);
	AUTO(free)
	char *by_names = profile->options.stable_names
				 ? container_names__service(&names, where.pod_uid)
				 : container_names__label(&names);
	const char *container = *names.name ? names.name : *where.id ? by_path : where.name;

	return (struct labels){ .cgroup = add_label(profile, KEY_CGROUP, by_names ?: by_path),
				.namespace = add_label(profile, KEY_NAMESPACE, names.namespace),
				.pod = add_label(profile, KEY_POD, names.pod),
				.container = add_label(profile, KEY_CONTAINER, container) };
}

static struct labels place_of(struct profile *profile, const struct sample_event *sample)
{
	const bool *by = profile->by;

	if (!by[KEY_CGROUP] && !by[KEY_NAMESPACE] && !by[KEY_POD] && !by[KEY_CONTAINER])
		return (struct labels){ 0 };
	uint64_t key = names__add_text(&profile->names, sample->cgroup);

	if (sample->container && *sample->container)
		key |= (uint64_t)names__add_text(&profile->names, sample->container) << 32;
	if (!u64map__get(&profile->place_ids, key)) {
		vec_push(&profile->places, name_place(profile, sample));
		u64map__set(&profile->place_ids, key, profile->places.count);
	}
	return profile->places.items[u64map__get(&profile->place_ids, key) - 1];
}

/* A thread's name is too short to repay a call of strcmp. */
static bool has_text(const struct profile *profile, uint32_t id, const char *text)
{
	const char *known = profile__text(profile, id);

	for (; *known && *known == *text; known++)
		text++;
	return *known == *text;
}

static uint32_t add_labels(struct profile *profile, const struct event *event, uint32_t group)
{
	const struct sample_event *sample = &event->sample;
	const bool *by = profile->by;
	uint32_t *recent = &profile->recent_labels[(uint32_t)event->tid % RECENT_THREADS];
	const struct labels *old =
		profile->labels.count ? intern__item(&profile->labels, *recent) : NULL;
	struct labels labels = place_of(profile, sample);

	labels.pid = by[KEY_PID] ? event->pid : 0;
	labels.tid = by[KEY_TID] ? event->tid : 0;
	labels.cpu = by[KEY_CPU] ? sample->cpu : 0;
	labels.counter = sample->counter;
	labels.group = group;
	if (by[KEY_COMM])
		labels.comm = old && has_text(profile, old->comm, sample->comm)
				      ? old->comm
				      : names__add_text(&profile->names, sample->comm);
	if (!old || old->comm != labels.comm || old->cgroup != labels.cgroup ||
	    old->pid != labels.pid || old->tid != labels.tid || old->cpu != labels.cpu ||
	    old->counter != labels.counter || old->group != labels.group ||
	    old->namespace != labels.namespace || old->pod != labels.pod ||
	    old->container != labels.container)
		*recent = intern__add(&profile->labels, &labels);
	return *recent;
}

static uint32_t add_leaf(struct profile *profile, uint32_t callers, uint32_t stack, bool in_kernel)
{
	return paths__add(&profile->stacks, callers,
			  names__add_leaf(&profile->names, profile->catalog, stack, in_kernel));
}

static uint64_t add_user_frame(struct stack_fold *fold, uint64_t callers, uint32_t stack)
{
	return add_leaf(container_of(fold, struct profile, user_stacks), callers, stack, false);
}

static uint64_t add_kernel_frame(struct stack_fold *fold, uint64_t callers, uint32_t stack)
{
	return add_leaf(container_of(fold, struct profile, kernel_stacks), callers, stack, true);
}

static uint32_t add_stack(struct profile *profile, const struct sample_event *sample)
{
	const struct catalog *catalog = profile->catalog;
	uint32_t stack = 0;

	if (stack_end__is_truncated(sample->end))
		stack = paths__add(&profile->stacks, 0,
				   names__add_truncation(&profile->names, sample->end));
	if (!sample->user_stack && !sample->kernel_stack)
		return paths__add(&profile->stacks, stack,
				  names__add_frame(&profile->names, catalog, 0, false));
	stack = stack_fold__value_from(&profile->user_stacks, catalog, stack, sample->user_stack);
	return stack_fold__value_from(&profile->kernel_stacks, catalog, stack,
				      sample->kernel_stack);
}

static uint32_t add_entry(struct profile *profile, uint32_t labels,
			  const struct sample_event *sample)
{
	uint32_t leaf = sample->kernel_stack ?: sample->user_stack;

	if (!leaf || !profile->options.leaves_only)
		return intern__add(&profile->entries,
				   &(struct entry){ labels, add_stack(profile, sample) });
	size_t at =
		2 * (size_t)catalog__stack(profile->catalog, leaf).frame + !!sample->kernel_stack;

	vec_extend(&profile->leaves, at + 1);
	struct leaf_memo *memo = &profile->leaves.items[at];

	if (memo->entry_plus_one && memo->labels == labels)
		return memo->entry_plus_one - 1;
	struct entry entry = { labels, add_leaf(profile, 0, leaf, sample->kernel_stack) };
	struct named_frame frame = profile__leaf(profile, entry.stack);
	uint32_t id = intern__add(&profile->entries, &entry);

	if (frame.function == frame.holder)
		*memo = (struct leaf_memo){ labels, id + 1 };
	return id;
}

static uint32_t add_amount(struct profile *profile, uint32_t id, uint32_t counter,
			   struct amount amount)
{
	vec_extend(&profile->amounts, (size_t)id + 1);
	amount__add(&profile->amounts.items[id], amount);
	amount__add(&profile->totals[counter].amount, amount);
	return id;
}

uint32_t profile__add(struct profile *profile, const struct event *event, uint32_t group)
{
	const struct sample_event *sample = &event->sample;
	struct counter_total *total = &profile->totals[sample->counter];

	if (profile->generation != catalog__generation(profile->catalog))
		profile__use_catalog(profile, profile->catalog);
	uint32_t entry = add_entry(profile, add_labels(profile, event, group), sample);

	total->has_periods |= sample->period != 0;
	total->uneven |= total->amount.samples && total->latest_period != sample->period;
	total->latest_period = sample->period;
	return add_amount(profile, entry, sample->counter, amount__of_sample(sample));
}

static int on_event(struct sink *sink, const struct event *event)
{
	if (event->type == EVENT_SAMPLE)
		profile__add(container_of(sink, struct profile, sink), event, 0);
	return 0;
}

static uint32_t adopt_stack(struct profile *profile, const struct profile *from, uint32_t *stacks,
			    uint32_t stack)
{
	VEC(uint32_t) path = { 0 };

	for (uint32_t id = stack; id && !stacks[id]; id = paths__step(&from->stacks, id).parent)
		vec_push(&path, id);
	while (path.count) {
		uint32_t id = path.items[--path.count];
		struct path_step step = paths__step(&from->stacks, id);

		stacks[id] = paths__add(&profile->stacks, stacks[step.parent],
					names__adopt(&profile->names, &from->names, step.item));
	}
	vec_free(&path);
	return stacks[stack];
}

uint32_t profile__adopt(struct profile *profile, const struct profile *from, uint32_t *stacks,
			uint32_t id, uint32_t group, struct amount amount)
{
	struct entry entry = profile__entry(from, id);
	struct labels labels = profile__labels(from, entry.labels);
	uint32_t *texts[] = { &labels.comm, &labels.cgroup, &labels.namespace, &labels.pod,
			      &labels.container };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = names__add_text(&profile->names, profile__text(from, *texts[i]));
	labels.group = group;
	entry.labels = intern__add(&profile->labels, &labels);
	entry.stack = adopt_stack(profile, from, stacks, entry.stack);
	return add_amount(profile, intern__add(&profile->entries, &entry), labels.counter, amount);
}

void profile__finish(struct profile *profile)
{
	const struct catalog *catalog = profile->catalog;
	struct catalog_counts counts = catalog__counts(catalog);
	AUTO(free) bool *is_added = xcalloc(counts.symbols, sizeof(*is_added));

	for (uint32_t id = 0; profile->by[KEY_SYM] && id < counts.frames; id++) {
		struct frame frame = catalog__frame(catalog, id);

		if (!frame.symbol || is_added[frame.symbol] || frame__is_inlined(catalog, &frame))
			continue;
		is_added[frame.symbol] = true;
		names__add_frame(&profile->names, catalog, id,
				 dso_kind__is_kernel(catalog__dso(catalog, frame.dso).kind));
	}
	same_names__label(&profile->names);
}

uint64_t profile__counters(const struct profile *profile)
{
	uint64_t counters = 0;

	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		counters |= (uint64_t) !!profile->totals[i].amount.samples << i;
	return counters;
}

uint32_t profile__main_counter(const struct profile *profile, uint64_t counters)
{
	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		if (counters >> i & 1 && profile->totals[i].counter.weighing != WEIGH_SPANS)
			return i;
	return counters ? __builtin_ctzll(counters) : 0;
}

void profile__use_catalog(struct profile *profile, const struct catalog *catalog)
{
	profile->catalog = catalog;
	profile->generation = catalog ? catalog__generation(catalog) : 0;
	names__forget_catalog(&profile->names);
	vec_free(&profile->leaves);
	stack_fold__release(&profile->user_stacks);
	stack_fold__release(&profile->kernel_stacks);
}

struct profile *profile__new(struct profile_options options, const struct source_info *info,
			     const struct catalog *catalog)
{
	struct profile *profile = xmalloc(sizeof(*profile));

	*profile = (struct profile){ .sink.event = on_event,
				     .labels = INTERN_OF(struct labels),
				     .entries = INTERN_OF(struct entry),
				     .options = options,
				     .user_stacks.step = add_user_frame,
				     .kernel_stacks.step = add_kernel_frame };
	for (size_t i = 0; i < options.keys.count; i++)
		profile->by[options.keys.items[i]] = true;
	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		profile->totals[i].counter = source_info__counter(info, i);
	names__init(&profile->names,
		    (struct names_options){ profile->by[KEY_SYM], profile->by[KEY_SRCLINE],
					    options.addresses, options.unnamed_offsets,
					    options.stable_names });
	paths__init(&profile->stacks);
	profile__use_catalog(profile, catalog);
	return profile;
}

void profile__free(struct profile *profile)
{
	if (!profile)
		return;
	profile__use_catalog(profile, NULL);
	names__release(&profile->names);
	paths__release(&profile->stacks);
	intern__clear(&profile->labels);
	intern__clear(&profile->entries);
	vec_free(&profile->amounts);
	u64map__clear(&profile->place_ids);
	vec_free(&profile->places);
	free(profile);
}

struct profile *profile__copy(const struct profile *profile)
{
	struct profile *copy = xmalloc(sizeof(*copy));

	*copy = (struct profile){ .labels = intern__copy_items(&profile->labels),
				  .entries = intern__copy_items(&profile->entries),
				  .options = profile->options };
	names__copy(&copy->names, &profile->names);
	paths__copy(&copy->stacks, &profile->stacks);
	vec_copy(&copy->amounts, &profile->amounts);
	memcpy(copy->totals, profile->totals, sizeof(copy->totals));
	return copy;
}

size_t profile__memory(const struct profile *profile)
{
	return names__memory(&profile->names) + paths__memory(&profile->stacks) +
	       intern__memory(&profile->labels) + intern__memory(&profile->entries) +
	       profile->amounts.count * sizeof(struct amount);
}

size_t profile__cache_memory(const struct profile *profile)
{
	return u64map__memory(&profile->user_stacks.known) +
	       u64map__memory(&profile->kernel_stacks.known) +
	       intern__memory(&profile->names.keys) +
	       (profile->names.by_frame.capacity + profile->names.by_string.capacity) *
		       sizeof(uint32_t);
}
