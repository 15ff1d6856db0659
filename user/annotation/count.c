/* annotation__count: from a name to one stretch of code, and its samples. */
#include "annotation/annotation.h"

/* One stretch of code. Several functions of a profile may be the same one. */
struct body {
	uint32_t name, object, dso, unused;
	uint64_t start;
};

struct candidate {
	uint32_t function;
	struct amount counted, overall;
};

struct count {
	const struct profile *profile;
	const struct names *names;
	struct annotation_query query;
	struct annotation *annotation;
	bool *is_wanted; /* by function */
	uint32_t *innermost; /* by stack: its longest beginning that ends in a wanted frame, or 0 */
};

static bool is_language(struct function function)
{
	return function.look >= LOOK_LANGUAGE && (function.look & LOOK_KIND_MASK) == LOOK_JIT;
}

/* A language's function has no code to show, so it stands for itself even where it is inlined. */
static uint32_t owner_of(const struct count *count, struct named_frame frame)
{
	return is_language(names__function(count->names, frame.function)) ? frame.function
									  : frame.holder;
}

static struct body body_of(const struct count *count, uint32_t id)
{
	struct function function = names__function(count->names, id);
	struct body body = { names__shown(count->names, id), function.object };

	if (!is_language(function)) {
		body.dso = function.dso;
		body.start = function.miss ? 0 : function.start;
	}
	/* Its place is enough, and is the same where it was put back as a tail call. */
	if (body.dso && !function.miss) {
		body.name = 0;
	}
	return body;
}

static bool want_by_name(struct count *count, bool inlined)
{
	const struct names *names = count->names;
	const struct annotation_query *query = &count->query;
	bool found = false;

	for (uint32_t id = 1; id < names->functions.count; id++) {
		struct function function = names__function(names, id);

		count->is_wanted[id] =
			look__is_code(function.look) &&
			(is_language(function) || inlined == !!(function.look & LOOK_INLINED)) &&
			!strcmp(names__text(names, names__shown(names, id)), query->function) &&
			(!query->object ||
			 !strcmp(names__text(names, function.object), query->object));
		found |= count->is_wanted[id];
	}
	return found;
}

static void want_body(struct count *count, uint32_t function)
{
	struct body chosen = body_of(count, function);

	for (uint32_t id = 1; id < count->names->functions.count; id++) {
		struct body body = body_of(count, id);

		count->is_wanted[id] = !memcmp(&body, &chosen, sizeof(body));
	}
}

/* Gives a bit for each counter that has samples in a wanted function. */
static uint64_t find_innermost(struct count *count, bool by_owner)
{
	const struct profile *profile = count->profile;
	uint64_t counters = 0;

	for (uint32_t id = 1; id < paths__count(&profile->stacks); id++) {
		struct named_frame frame = profile__leaf(profile, id);

		count->innermost[id] =
			count->is_wanted[by_owner ? owner_of(count, frame) : frame.function]
				? id
				: count->innermost[paths__step(&profile->stacks, id).parent];
	}
	for (uint32_t id = 0; id < profile->entries.count; id++)
		if (count->innermost[profile__entry(profile, id).stack])
			counters |= 1ULL << profile__counter_of(profile, id);
	return counters;
}

static struct amount amount_of(const struct count *count, uint32_t entry)
{
	if (profile__counter_of(count->profile, entry) != count->query.counter)
		return (struct amount){ 0 };
	return (count->query.amounts ?: count->profile->amounts.items)[entry];
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return amount__compare(a->counted, b->counted) ?: amount__compare(a->overall, b->overall);
}

static void note_the_choice(struct count *count, const struct candidate *candidates, size_t number,
			    bool inlined)
{
	const struct names *names = count->names;
	struct amount all = { 0 };

	for (size_t i = 0; i < number; i++)
		amount__add(&all, candidates[i].counted);
	double percent = amount__percent(candidates->counted, all);

	if (inlined && all.samples)
		annotation__note(
			count->annotation,
			"%s is inlined, so this is the function that holds %.0f%% of its samples.",
			count->query.function, percent);
	else if (number > 1 && candidates[1].counted.samples)
		annotation__note(
			count->annotation,
			"Several functions have this name. This one has %.0f%% of their samples; the next is in %s.",
			percent,
			names__text(names, names__function(names, candidates[1].function).object));
}

/* A function of the body that has the most samples of the wanted ones, or 0. */
static uint32_t choose_body(struct count *count, bool inlined)
{
	const struct profile *profile = count->profile;
	struct intern bodies = INTERN_OF(struct body);
	VEC(struct candidate) candidates = { 0 };
	uint32_t chosen = 0;

	for (uint32_t entry = 0; entry < profile->entries.count; entry++) {
		uint32_t stack = count->innermost[profile__entry(profile, entry).stack];

		if (!stack)
			continue;
		uint32_t owner = owner_of(count, profile__leaf(profile, stack));
		struct body body = body_of(count, owner);
		uint32_t id = intern__add(&bodies, &body);

		vec_extend(&candidates, (size_t)id + 1);
		struct candidate *candidate = &candidates.items[id];

		if (!candidate->function || names__function(count->names, owner).dso)
			candidate->function = owner;
		amount__add(&candidate->counted, amount_of(count, entry));
		amount__add(&candidate->overall, profile->amounts.items[entry]);
	}
	vec_sort(&candidates, compare_candidates);
	if (candidates.count) {
		chosen = candidates.items->function;
		note_the_choice(count, candidates.items, candidates.count, inlined);
	}
	vec_free(&candidates);
	intern__clear(&bodies);
	return chosen;
}

static void describe(struct count *count, uint32_t id)
{
	const struct names *names = count->names;
	struct annotation *annotation = count->annotation;
	struct function function = names__function(names, id);

	annotation->function =
		annotation__keep(annotation, names__text(names, names__shown(names, id)));
	annotation->object = annotation__keep(annotation, names__text(names, function.object));
	annotation->is_language = is_language(function);
	annotation->first_line = annotation->is_language ? language_start__line(function.start) : 0;
	annotation->code = code_address__of(names, id);
	annotation->code.path = annotation__keep(annotation, annotation->code.path);
	annotation->code.symbol = annotation__keep(annotation, annotation->code.symbol);
	annotation->all = count->profile->totals[count->query.counter];
	annotation->all.amount = (struct amount){ 0 };
}

static void add_up(struct count *count)
{
	const struct profile *profile = count->profile;
	struct annotation *annotation = count->annotation;
	struct intern offsets = INTERN_OF(uint32_t);

	for (uint32_t entry = 0; entry < profile->entries.count; entry++) {
		uint32_t whole = profile__entry(profile, entry).stack;
		uint32_t stack = count->innermost[whole];
		struct amount amount = amount_of(count, entry);

		amount__add(&annotation->all.amount, amount);
		if (!stack || !amount.samples)
			continue;
		struct named_frame frame = profile__leaf(profile, stack);
		struct share share = stack == whole ? (struct share){ .self = amount }
						    : (struct share){ .calls = amount };
		struct function holder = names__function(count->names, frame.holder);

		share__add(&annotation->share, &share);
		/* Such a tail call may have been any of the function's jumps. */
		if (holder.tail_call && frame.offset == (uint32_t)holder.start) {
			amount__add(&annotation->unplaced, amount);
			continue;
		}
		uint32_t at = intern__add(&offsets, &frame.offset);

		vec_extend(&annotation->offsets, (size_t)at + 1);
		annotation->offsets.items[at].offset = frame.offset;
		share__add(&annotation->offsets.items[at].share, &share);
		if (!frame.file && !frame.line)
			continue;
		at = annotation__add_line(annotation, profile__text(profile, frame.file),
					  frame.line);
		share__add(&annotation->lines.items[at].share, &share);
	}
	intern__clear(&offsets);
}

static struct annotation *annotation__new(void)
{
	struct annotation *annotation = xcalloc(1, sizeof(*annotation));

	annotation->places = INTERN_OF(struct place);
	annotation->line_index = INTERN_OF(uint32_t[2]);
	annotation__keep(annotation, "");
	intern__add(&annotation->places, &(struct place){ .line = UINT32_MAX });
	return annotation;
}

struct annotation *annotation__count(const struct profile *profile,
				     const struct annotation_query *query)
{
	AUTO(annotation__free) struct annotation *annotation = annotation__new();
	AUTO(free) bool *is_wanted = xcalloc(profile->names.functions.count, sizeof(*is_wanted));
	AUTO(free)
	uint32_t *innermost = xcalloc(paths__count(&profile->stacks), sizeof(*innermost));
	struct count count = { profile, &profile->names, *query, annotation, is_wanted, innermost };
	bool inlined = !want_by_name(&count, false) ||
		       !(annotation->counters = find_innermost(&count, false));

	if (inlined && want_by_name(&count, true))
		annotation->counters = find_innermost(&count, false);
	if (!annotation->counters)
		return NULL;
	if (query->counter == ANY_COUNTER)
		count.query.counter = profile__main_counter(profile, annotation->counters);
	uint32_t function = choose_body(&count, inlined);

	describe(&count, function);
	want_body(&count, function);
	find_innermost(&count, true);
	add_up(&count);
	return MOVE(annotation);
}
