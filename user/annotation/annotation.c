#include "annotation/annotation.h"

#include <stdarg.h>

struct code_address code_address__of(const struct names *names, uint32_t id)
{
	struct function function = names__function(names, id);
	struct dso dso = function.dso ? names__dso(names, function.dso) : (struct dso){ 0 };
	const char *path = names__text(names, dso.path);

	dso.name = dso.path = 0;
	return (struct code_address){ dso, path, names__text(names, function.symbol),
				      function.start, function.miss };
}

void annotation__free(struct annotation *annotation)
{
	if (!annotation)
		return;
	vec_free(&annotation->offsets);
	vec_free(&annotation->lines);
	vec_free(&annotation->instructions);
	vec_free(&annotation->notes);
	intern__clear(&annotation->places);
	intern__clear(&annotation->line_index);
	strings__clear(&annotation->texts);
	free(annotation);
}

const char *annotation__keep(struct annotation *annotation, const char *text)
{
	return strings__text(&annotation->texts,
			     strings__add(&annotation->texts, text, strlen(text)));
}

void annotation__note(struct annotation *annotation, const char *format, ...)
{
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	vec_push(&annotation->notes, annotation__keep(annotation, text));
}

uint32_t annotation__add_line(struct annotation *annotation, const char *file, uint32_t number)
{
	uint32_t text = strings__add(&annotation->texts, file, strlen(file));
	uint32_t id = intern__add(&annotation->line_index, (uint32_t[]){ text, number });

	if (id == annotation->lines.count)
		vec_push(
			&annotation->lines,
			(struct annotated_line){ strings__text(&annotation->texts, text), number });
	return id;
}

static int compare_lines(const void *left, const void *right)
{
	const struct annotated_line *a = left, *b = right;

	return strcmp(a->file, b->file) ?: compare_u64(a->number, b->number);
}

struct annotated_line *annotation__sorted_lines(const struct annotation *annotation)
{
	size_t count = annotation->lines.count;
	struct annotated_line *lines = xcalloc(count + 1, sizeof(*lines));

	for (size_t i = 0; i < count; i++)
		lines[i] = annotation->lines.items[i];
	qsort(lines, count, sizeof(*lines), compare_lines);
	return lines;
}

size_t annotation__chain(const struct annotation *annotation, uint32_t place,
			 uint32_t chain[MAX_INLINE_DEPTH])
{
	size_t count = 0;

	for (uint32_t id = place; id; id = annotation__place(annotation, id).caller)
		count++;
	for (size_t at = count; at--; place = annotation__place(annotation, place).caller)
		chain[at] = place;
	return count;
}
