#include "annotation/rows.h"

#include <inttypes.h>

#define NEIGHBOURS 4
#define MAX_INDENT 8
#define MNEMONIC_WIDTH 7
#define MAX_SRCLINE_WIDTH 40

static const char *unindented(const char *source)
{
	return source ? source + strspn(source, " ") : "";
}

char *spell_line(const struct annotated_line *line, int width, bool indented)
{
	if (!line->source || !*line->source)
		return xstrdup(line->srcline);
	return xasprintf("%-*s  %s", width, line->srcline,
			 indented ? line->source : unindented(line->source));
}

static bool is_hot(const struct annotation *annotation, const struct share *share,
		   double min_percent)
{
	return amount__percent(share->self, annotation->share.self) >= min_percent ||
	       amount__percent(share->calls, annotation__total(annotation)) >= min_percent;
}

static void mark_with_neighbours(bool *is_shown, size_t count, size_t at)
{
	for (size_t i = at - min_u64(at, NEIGHBOURS); i < min_u64(count, at + NEIGHBOURS + 1); i++)
		is_shown[i] = true;
}

static void add_gap(struct listing_rows *rows)
{
	if (!rows->count || rows->items[rows->count - 1].kind != ROW_GAP)
		vec_push(rows, (struct listing_row){ ROW_GAP, xstrdup("...") });
}

/* Only the part of the chain of inlined calls that differs from the last is repeated. */
static void add_places(struct listing_rows *rows, const struct annotation *annotation,
		       uint32_t earlier, uint32_t place)
{
	uint32_t old[MAX_INLINE_DEPTH], chain[MAX_INLINE_DEPTH];
	size_t old_count = annotation__chain(annotation, earlier, old);
	size_t count = annotation__chain(annotation, place, chain), depth = 0;

	if (!count)
		vec_push(rows, (struct listing_row){ ROW_PLACE, spell_srcline("", 0) });
	while (depth + 1 < count && depth < old_count && old[depth] == chain[depth])
		depth++;
	for (; depth < count; depth++) {
		struct place step = annotation__place(annotation, chain[depth]);
		AUTO(free) char *line = spell_line(&annotation->lines.items[step.line], 0, false);
		char *text = depth ? xasprintf("%*s%s  [inlined %s]",
					       2 * (int)min_u64(depth, MAX_INDENT), "", line,
					       strings__text(&annotation->texts, step.function))
				   : MOVE(line);

		vec_push(rows, (struct listing_row){ ROW_PLACE, text });
	}
}

/* `>` marks where a jump lands; `^` and `v` the jumps, by their direction. */
static char *spell_instruction(const struct instruction *instruction, int address_width)
{
	const struct instruction *target = instruction->target;
	int length = (int)strcspn(instruction->text, " ");
	const char *operands = instruction->text + length;

	return xasprintf("%c %*" PRIx64 ": %c %-*.*s%s", instruction->is_target ? '>' : ' ',
			 address_width, instruction->address,
			 !target		 ? ' '
			 : target <= instruction ? '^'
						 : 'v',
			 *operands ? MNEMONIC_WIDTH : 0, length, instruction->text, operands);
}

static void add_instructions(struct listing_rows *rows, const struct annotation *annotation,
			     double min_percent)
{
	const struct instruction *all = annotation->instructions.items;
	size_t count = annotation->instructions.count;
	AUTO(free) bool *is_shown = xcalloc(count, sizeof(*is_shown));
	int width = snprintf(NULL, 0, "%" PRIx64, all[count - 1].address);
	uint32_t place = 0;

	for (size_t i = 0; i < count; i++)
		if (is_hot(annotation, &all[i].share, min_percent))
			mark_with_neighbours(is_shown, count, i);
	for (size_t i = 0; i < count; i++) {
		if (!is_shown[i]) {
			add_gap(rows);
			place = 0;
			continue;
		}
		if (all[i].place != place)
			add_places(rows, annotation, place, all[i].place);
		place = all[i].place;
		vec_push(rows,
			 (struct listing_row){ ROW_INSTRUCTION, spell_instruction(&all[i], width),
					       all[i].share, &all[i] });
	}
}

static void add_lines(struct listing_rows *rows, const struct annotation *annotation,
		      double min_percent)
{
	AUTO(free) struct annotated_line *lines = annotation__sorted_lines(annotation);
	size_t count = annotation->lines.count, width = 0;
	AUTO(free) bool *is_shown = xcalloc(count + 1, sizeof(*is_shown));

	for (size_t i = 0; i < count; i++) {
		width = max_u64(width, min_u64(strlen(lines[i].srcline), MAX_SRCLINE_WIDTH));
		if (is_hot(annotation, &lines[i].share, min_percent))
			mark_with_neighbours(is_shown, count, i);
	}
	for (size_t i = 0; i < count; i++) {
		const struct annotated_line *line = &lines[i];
		bool follows =
			!i || (line->file == line[-1].file && line->number == line[-1].number + 1);

		if (!is_shown[i] || (!follows && line->source))
			add_gap(rows);
		if (is_shown[i] &&
		    (line->source || line->share.self.samples || line->share.calls.samples))
			vec_push(rows,
				 (struct listing_row){ ROW_LINE, spell_line(line, (int)width, true),
						       line->share });
	}
}

void listing_rows__build(struct listing_rows *rows, const struct annotation *annotation,
			 double min_percent)
{
	(annotation->instructions.count ? add_instructions : add_lines)(rows, annotation,
									min_percent);
}

void listing_rows__clear(struct listing_rows *rows)
{
	vec_for_each(row, rows)
		free(row->text);
	vec_free(rows);
}
