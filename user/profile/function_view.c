#include "profile/function_view.h"

struct builder {
	struct function_view *view;
	struct profile *profile;
	struct blind_spots *spots;
	struct path_cursor path; /* of the entry at hand */
	uint32_t entry;
};

static struct named_frame frame_at(const struct builder *builder, size_t at)
{
	return profile__leaf(builder->profile, builder->path.ids.items[at]);
}

static bool is_inlined(struct named_frame frame)
{
	return frame.function != frame.holder;
}

static void keep_function(struct call_tree *tree, struct tag *tag)
{
	*tag = (struct tag){ tag->text, tag->object };
}

/* Follows the real frames from the one at `at`, by `step`, to the stack's end. */
static void add_path(struct builder *builder, struct call_tree *tree, size_t at, int step)
{
	uint32_t node = 0;

	for (at += step; at < builder->path.ids.count; at += step) {
		if (is_inlined(frame_at(builder, at)))
			continue;
		if (tree->nodes.items[node].depth == builder->view->max_depth) {
			tree->nodes.items[node].has_more = true;
			break;
		}
		node = call_tree__descend(tree, node,
					  call_tree__add_tag(tree, builder->path.ids.items[at]));
	}
	amount__add(&tree->nodes.items[node].total,
		    builder->profile->amounts.items[builder->entry]);
}

static void add_line(struct builder *builder, struct function_part *part, struct named_frame frame,
		     bool is_self)
{
	struct names *names = &builder->profile->names;
	struct amount amount = builder->profile->amounts.items[builder->entry];

	blind_spots__check_line(builder->spots, builder->entry, frame);
	if (!frame.file)
		return;
	uint32_t id = intern__add(&part->line_index, (uint32_t[]){ frame.file, frame.line });

	if (id == part->lines.count) {
		const char *file = names__text(names, frame.file);
		uint32_t srcline = names__add_srcline(names, frame.file, frame.line);

		vec_push(&part->lines,
			 (struct hot_line){ file, names__text(names, srcline), frame.line });
	}
	struct hot_line *line = &part->lines.items[id];

	if (is_self)
		amount__add(&line->self, amount);
	if (line->latest != builder->entry + 1)
		amount__add(&line->total, amount);
	line->latest = builder->entry + 1;
}

static void add_entry(struct builder *builder, struct function_part *part)
{
	const struct function_choice *choice = &builder->view->choice;
	const struct profile *profile = builder->profile;
	struct amount amount = profile->amounts.items[builder->entry];
	size_t innermost = SIZE_MAX, outermost = 0, calls_below = 0;
	bool named_alike = false;

	path_cursor__move(&builder->path, &profile->stacks,
			  profile__entry(profile, builder->entry).stack);
	for (size_t at = builder->path.ids.count; at--;) {
		struct named_frame frame = frame_at(builder, at);
		uint32_t name = names__shown(&profile->names, frame.function);

		if (name == choice->name && is_inlined(frame) == choice->inlined) {
			bool is_self = !calls_below && innermost == SIZE_MAX;
			uint32_t object = names__function(&profile->names, frame.function).object;

			add_line(builder, part, frame, is_self);
			if (is_self)
				amount__add(&part->self, amount);
			part->dso = part->dso ?: profile__text(profile, object);
			innermost = innermost == SIZE_MAX ? at : innermost;
			outermost = at;
		}
		named_alike |= is_inlined(frame) && name == choice->plain_name;
		calls_below += !is_inlined(frame);
	}
	if (innermost != SIZE_MAX) {
		amount__add(&part->total, amount);
		add_path(builder, &part->callers, outermost, -1);
		add_path(builder, &part->callees, innermost, 1);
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

static void finish_lines(const struct function_view *view, struct function_part *part)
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
		line->is_newer = line->text && view->recorded_ns &&
				 source_text__modified_ns(text) > view->recorded_ns;
	}
	vec_sort(&part->lines, compare_lines);
}

static struct function_part build_part(struct builder *builder, uint32_t counter)
{
	struct profile *profile = builder->profile;
	struct function_part part = { &profile->totals[counter],
				      .line_index = INTERN_OF(uint32_t[2]) };

	call_tree__init(&part.callers, profile);
	call_tree__init(&part.callees, profile);
	part.callers.respell = part.callees.respell = keep_function;
	for (builder->entry = 0; builder->entry < profile->entries.count; builder->entry++)
		if (profile__counter_of(profile, builder->entry) == counter)
			add_entry(builder, &part);
	call_tree__link(&part.callers, TREE_HEAVIEST_FIRST, builder->view->min_percent);
	call_tree__link(&part.callees, TREE_HEAVIEST_FIRST, builder->view->min_percent);
	finish_lines(builder->view, &part);
	return part;
}

void function_view__build(struct function_view *view, struct profile *profile,
			  struct blind_spots *spots)
{
	struct builder builder = { view, profile, spots };

	view->name = profile__text(profile, view->choice.name);
	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		if (profile->totals[i].amount.samples)
			vec_push(&view->parts, build_part(&builder, i));
	path_cursor__release(&builder.path);
}

void function_view__release(struct function_view *view)
{
	vec_for_each(part, &view->parts) {
		call_tree__release(&part->callers);
		call_tree__release(&part->callees);
		vec_for_each(line, &part->lines)
			free(line->text);
		vec_free(&part->lines);
		intern__clear(&part->line_index);
	}
	vec_free(&view->parts);
}
