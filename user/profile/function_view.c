#include "profile/function_view.h"

#define TRUNCATED "[truncated]"

/* What is worked out once for each frame. */
struct frame_facts {
	const char *sym, *dso;
	bool inlined, named_alike, matches;
};

struct builder {
	struct function_view *view;
	const struct profile *profile;
	const struct catalog *catalog;
	struct names *names;
	struct blind_spots *spots;
	struct frame_facts *facts; /* by frame */
	VEC(uint32_t) frames; /* of one entry, the innermost first */
};

static const struct frame_facts *facts_at(const struct builder *builder, size_t at)
{
	uint32_t id = builder->frames.items[at];
	struct frame_facts *facts = &builder->facts[id];

	if (facts->sym)
		return facts;
	const struct catalog *catalog = builder->catalog;
	struct frame frame = catalog__frame(catalog, id);
	uint32_t name = names__of_frame(builder->names, id);

	facts->sym = names__text(builder->names, name);
	facts->dso = catalog__string(catalog, catalog__dso(catalog, frame.dso).name);
	facts->inlined = frame__is_inlined(catalog, &frame);
	facts->named_alike = facts->inlined && name == builder->view->choice.plain_name;
	facts->matches = name == builder->view->choice.name &&
			 facts->inlined == builder->view->choice.inlined;
	return facts;
}

static void push_frames(struct builder *builder, uint32_t id)
{
	while (id) {
		struct stack stack = catalog__stack(builder->catalog, id);

		vec_push(&builder->frames, stack.frame);
		id = stack.callers;
	}
}

/* Follows the real frames from the one at `at`, by `step`, to the stack's end. */
static void add_path(struct builder *builder, struct path_tree *tree, size_t at, int step,
		     const struct profile_entry *entry)
{
	struct amount amount = { entry->samples, entry->period };
	const struct frame_facts *facts = facts_at(builder, at);
	uint32_t node = path_tree__start(tree, facts->sym, facts->dso, amount), depth = 0;

	for (at += step; at < builder->frames.count; at += step) {
		facts = facts_at(builder, at);
		if (facts->inlined)
			continue;
		if (depth++ == builder->view->max_depth) {
			tree->nodes.items[node].has_more = true;
			return;
		}
		node = path_tree__step(tree, node, facts->sym, facts->dso, amount);
	}
	if (step > 0 && entry->truncated)
		path_tree__step(tree, node, TRUNCATED, "", amount);
}

static void add_line(struct builder *builder, struct function_part *part, size_t index,
		     uint32_t frame, bool is_self)
{
	struct profile_entry entry = profile__entry(builder->profile, index);
	struct amount amount = { entry.samples, entry.period };
	uint32_t location_id = catalog__frame(builder->catalog, frame).location;
	struct location location = catalog__location(builder->catalog, location_id);

	blind_spots__check_line(builder->spots, builder->profile, index, frame);
	if (!location.file)
		return;
	part->line_index.item_size = sizeof(location_id);
	uint32_t id = intern__add(&part->line_index, &location_id);

	if (id == part->lines.count)
		vec_push(&part->lines,
			 (struct hot_line){
				 catalog__string(builder->catalog, location.file),
				 names__text(builder->names,
					     names__of_location(builder->names, location_id)),
				 location.line });
	struct hot_line *line = &part->lines.items[id];

	if (is_self)
		amount__add(&line->self, amount);
	if (line->latest != index + 1)
		amount__add(&line->total, amount);
	line->latest = index + 1;
}

static void add_entry(struct builder *builder, size_t index)
{
	struct profile_entry entry = profile__entry(builder->profile, index);
	struct amount amount = { entry.samples, entry.period };
	struct function_part *part =
		&builder->view->parts
			 .items[profile__labels(builder->profile, entry.labels).counter];
	size_t innermost = SIZE_MAX, outermost = 0, calls_below = 0;
	bool named_alike = false;

	builder->frames.count = 0;
	push_frames(builder, entry.kernel_stack);
	push_frames(builder, entry.user_stack);
	for (size_t at = 0; at < builder->frames.count; at++) {
		const struct frame_facts *facts = facts_at(builder, at);

		if (facts->matches) {
			bool is_self = !calls_below && innermost == SIZE_MAX;

			add_line(builder, part, index, builder->frames.items[at], is_self);
			if (is_self)
				amount__add(&part->self, amount);
			innermost = min_u64(innermost, at);
			outermost = at;
		}
		named_alike |= facts->named_alike;
		calls_below += !facts->inlined;
	}
	if (innermost != SIZE_MAX) {
		amount__add(&part->total, amount);
		add_path(builder, &part->callers, outermost, 1, &entry);
		add_path(builder, &part->callees, innermost, -1, &entry);
	} else if (named_alike) {
		amount__add(&part->inlined_elsewhere, amount);
	}
}

static int compare_places(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	return strcmp(a->file, b->file) ?: compare_u64(a->line, b->line);
}

static int compare_lines(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	return amount__compare(a->total, b->total) ?: amount__compare(a->self, b->self) ?: compare_places(a, b);
}

static void finish_lines(const struct function_view *view, struct function_part *part,
			 uint64_t recorded_ns)
{
	AUTO(source_text__free) struct source_text *text = NULL;
	size_t kept = 0;

	vec_for_each(line, &part->lines)
		if (amount__percent(line->total, part->total) >= view->min_percent)
			part->lines.items[kept++] = *line;
	part->lines.count = kept;
	vec_sort(&part->lines, compare_places);
	vec_for_each(line, &part->lines) {
		if (line == part->lines.items || line->file != line[-1].file) {
			source_text__free(text);
			text = source_text__open(&view->search, line->file);
		}
		line->text = text ? source_text__line(text, line->line) : NULL;
		line->is_newer =
			line->text && recorded_ns && source_text__modified_ns(text) > recorded_ns;
	}
	vec_sort(&part->lines, compare_lines);
}

void function_view__build(struct function_view *view, const struct profile *profile,
			  struct names *names, struct blind_spots *spots)
{
	const struct catalog *catalog = spots->catalog;
	AUTO(free)
	struct frame_facts *facts = xcalloc(catalog__counts(catalog).frames, sizeof(*facts));
	struct builder builder = { view, profile, catalog, names, spots, facts };

	view->name = names__text(names, view->choice.name);
	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		vec_push(&view->parts, (struct function_part){ i, profile__is_uneven(profile, i),
							       profile__amount(profile, i) });
	for (size_t i = 0; i < profile__entry_count(profile); i++)
		add_entry(&builder, i);
	vec_for_each(part, &view->parts) {
		path_tree__finish(&part->callers, view->min_percent);
		path_tree__finish(&part->callees, view->min_percent);
		finish_lines(view, part, spots->info->start_realtime_ns);
	}
	vec_free(&builder.frames);
}

void function_view__release(struct function_view *view)
{
	vec_for_each(part, &view->parts) {
		path_tree__release(&part->callers);
		path_tree__release(&part->callees);
		vec_for_each(line, &part->lines)
			free(line->text);
		vec_free(&part->lines);
		intern__clear(&part->line_index);
	}
	vec_free(&view->parts);
}
