#include "profile/comparison_rows.h"

#include "profile/sums.h"

/* What is matched. The first four are texts. */
struct row_key {
	uint32_t comm, cgroup, name, object;
	uint32_t counter, is_kernel;
};

struct builder {
	struct sums sums;
	struct comparison *comparison;
	bool by_sym, by_dso;
	struct intern keys;
};

static bool is_kernel(uint32_t look)
{
	return (look & LOOK_KIND_MASK) == LOOK_KERNEL;
}

static uint64_t object_key(uint32_t name, bool in_kernel)
{
	return 2 * (uint64_t)name + in_kernel;
}

/* Two rows for each function, one for each side. */
static uint32_t function_row(struct sums *sums, uint32_t labels, uint32_t stack)
{
	const struct profile *profile =
		container_of(sums, struct builder, sums)->comparison->profile;

	return profile__leaf(profile, stack).function * SIDE_COUNT +
	       profile__labels(profile, labels).group;
}

/* A program may have been renamed, so AFTER's object replaces BEFORE's. */
static void find_objects(struct comparison *comparison)
{
	struct names *names = &comparison->profile->names;
	struct builder builder = { { function_row, .with_totals = true }, comparison };

	sums__add_up(&builder.sums, comparison->profile);
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		struct u64map seen = { 0 };

		for (size_t row = side; row < builder.sums.rows.count; row += SIDE_COUNT) {
			struct function function = names__function(names, row / SIDE_COUNT);
			uint64_t key = object_key(function.name, is_kernel(function.look));
			uint32_t known = u64map__get(&seen, key), object = function.object;

			if (!builder.sums.rows.items[row].total.samples || !object)
				continue;
			if (known && known != object)
				object = names__add_text(names, "[several]");
			u64map__set(&seen, key, object);
			u64map__set(&comparison->objects, key, object);
		}
		u64map__clear(&seen);
	}
	vec_free(&builder.sums.rows);
}

static uint32_t matched_row(struct sums *sums, uint32_t labels_id, uint32_t stack)
{
	struct builder *builder = container_of(sums, struct builder, sums);
	const struct profile *profile = builder->comparison->profile;
	struct labels labels = profile__labels(profile, labels_id);
	struct function function =
		names__function(&profile->names, profile__leaf(profile, stack).function);
	struct row_key key = { labels.comm, labels.cgroup, function.name,
			       .counter = labels.counter };

	if (!look__is_code(function.look))
		return 0;
	key.is_kernel = (builder->by_sym || builder->by_dso) && is_kernel(function.look);
	key.object = builder->by_dso ? function.object
				     : u64map__get(&builder->comparison->objects,
						   object_key(key.name, key.is_kernel));
	return 1 + intern__add(&builder->keys, &key) * SIDE_COUNT + labels.group;
}

static void add_row(struct builder *builder, uint32_t id)
{
	const struct comparison *comparison = builder->comparison;
	const struct profile *profile = comparison->profile;
	const struct row_key *key = intern__item(&builder->keys, id);
	struct change_row row = { profile__text(profile, key->comm),
				  profile__text(profile, key->cgroup),
				  profile__text(profile, key->object),
				  profile__text(profile, key->name) };

	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct sum *sum = &builder->sums.rows.items[1 + id * SIDE_COUNT + side];

		row.change.tallies[side] = comparison->options.children ? sum->total : sum->self;
	}
	vec_push(&comparison->events.items[key->counter].rows, row);
}

void comparison__add_rows(struct comparison *comparison)
{
	const struct profile *profile = comparison->profile;
	struct builder builder = { { matched_row, .with_totals = comparison->options.children },
				   comparison,
				   keys__has(&comparison->options.keys, KEY_SYM),
				   keys__has(&comparison->options.keys, KEY_DSO),
				   INTERN_OF(struct row_key) };

	if (builder.by_sym && !builder.by_dso)
		find_objects(comparison);
	sums__add_up(&builder.sums, profile);
	vec_extend(&builder.sums.rows, 1 + builder.keys.count * SIDE_COUNT);
	for (uint32_t id = 0; id < builder.keys.count; id++)
		add_row(&builder, id);
	for (uint32_t id = 0; id < profile->entries.count; id++) {
		struct labels labels = profile__labels(profile, profile__entry(profile, id).labels);

		amount__add(&comparison->events.items[labels.counter].total.tallies[labels.group],
			    profile->amounts.items[id]);
	}
	intern__clear(&builder.keys);
	vec_free(&builder.sums.rows);
}

static void respell_as_matched(struct call_tree *calls, struct tag *tag)
{
	const struct comparison *comparison =
		container_of(calls, struct compared_tree, calls)->comparison;

	if (!look__is_code(tag->look))
		return;
	tag->look = is_kernel(tag->look) ? LOOK_KERNEL : LOOK_USER;
	tag->file = tag->line = 0;
	tag->object = u64map__get(&comparison->objects, object_key(tag->text, is_kernel(tag->look)))
			      ?: tag->object;
}

void compared_tree__init(struct compared_tree *tree, const struct comparison *comparison,
			 const struct compared_event *event)
{
	const struct keys *keys = &comparison->options.keys;
	const struct profile *profile = comparison->profile;
	size_t tested = 0;

	*tree = (struct compared_tree){ .comparison = comparison, .event = event };
	call_tree__init(&tree->calls, comparison->profile);
	tree->calls.respell = respell_as_matched;
	AUTO(free)
	uint32_t *ends = call_tree__fill(&tree->calls, 1ULL << event->index,
					 keys__has(keys, KEY_COMM) || keys__has(keys, KEY_CGROUP));

	tree->amounts = xcalloc(tree->calls.nodes.count, sizeof(*tree->amounts));
	for (uint32_t id = 0; id < profile->entries.count; id++) {
		uint32_t side = profile__labels(profile, profile__entry(profile, id).labels).group;

		if (ends[id])
			amount__add(&tree->amounts[ends[id]][side], profile->amounts.items[id]);
	}
	for (size_t id = tree->calls.nodes.count; --id;) {
		for (int side = 0; side < SIDE_COUNT; side++)
			amount__add(&tree->amounts[call_tree__step(&tree->calls, id).parent][side],
				    tree->amounts[id][side]);
		tested += noise__is_testable(tree->amounts[id]);
	}
	tree->p_limit = event->risk / (double)(tested + 1);
}

void compared_tree__release(struct compared_tree *tree)
{
	call_tree__release(&tree->calls);
	free(tree->amounts);
}

struct change compared_tree__change(const struct compared_tree *tree, uint32_t node)
{
	struct change change = { { tree->amounts[node][BEFORE], tree->amounts[node][AFTER] } };

	if (!node)
		return tree->event->total;
	change__judge(&change, &tree->event->gauge, tree->p_limit);
	return change;
}
