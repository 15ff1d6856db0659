#include "output/html_source.h"

#include "debuginfo/source_text.h"

#define MAX_LINES 10000

struct line {
	uint32_t file, number;
	uint64_t weight;
};

static int compare_weights(const void *left, const void *right)
{
	return compare_u64(((const struct line *)right)->weight,
			   ((const struct line *)left)->weight);
}

static int compare_places(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return compare_u64(a->file, b->file) ?: compare_u64(a->number, b->number);
}

/* Writes the lines of one file, and gives the first line of the next. */
static const struct line *put_file(struct json *json, const struct call_tree *tree,
				   const struct export_context *context, const struct line *first,
				   const struct line *end)
{
	const char *path = call_tree__text(tree, first->file);
	AUTO(source_text__free)
	struct source_text *text = source_text__open(context->sources, path);
	const struct line *next = first;

	while (next < end && next->file == first->file)
		next++;
	if (!text)
		return next;
	json__open(json, NULL, '{');
	json__string(json, "path", path);
	json__bool(json, "newer",
		   context->info->start_realtime_ns &&
			   source_text__modified_ns(text) > context->info->start_realtime_ns);
	json__open(json, "lines", '{');
	for (const struct line *line = first; line < next; line++) {
		if (line > first && line->number == line[-1].number)
			continue;
		AUTO(free) char *number = xasprintf("%u", line->number);
		AUTO(free) char *code = source_text__line(text, line->number);

		if (code)
			json__string(json, number, code);
	}
	json__close(json, '}');
	json__close(json, '}');
	return next;
}

void html_source__write(struct json *json, const char *key, const struct call_tree *tree,
			const struct export_context *context)
{
	size_t count = context->sources ? call_tree__tag_count(tree) : 0;
	AUTO(free) struct line *lines = xcalloc(count + 1, sizeof(*lines));

	for (size_t i = 1; count && i < tree->nodes.count; i++) {
		uint32_t id = call_tree__step(tree, i).item;
		struct tag tag = call_tree__tag(tree, id);

		if (tag.file)
			lines[id] = (struct line){ tag.file, tag.line,
						   lines[id].weight +
							   tree->nodes.items[i].total.samples };
	}
	qsort(lines, count, sizeof(*lines), compare_weights);
	count = min_u64(count, MAX_LINES);
	while (count && !lines[count - 1].weight)
		count--;
	qsort(lines, count, sizeof(*lines), compare_places);
	json__open(json, key, '[');
	for (const struct line *line = lines; line < lines + count;)
		line = put_file(json, tree, context, line, lines + count);
	json__close(json, ']');
}
