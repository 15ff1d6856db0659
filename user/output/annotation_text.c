#include "annotation/rows.h"
#include "output/annotation.h"
#include "output/report_text.h"

#define HOT_LINES 5
#define SHARE_CELLS 7

static void put_header(const struct annotation *annotation, struct screen *screen)
{
	const struct counter *counter = &annotation->all.counter;
	struct amount self = annotation->share.self, total = annotation__total(annotation);

	screen__put(screen, "Function: ");
	screen__style(screen, STYLE_HEADING);
	screen__put(screen, annotation->function);
	screen__style(screen, STYLE_PLAIN);
	screen__newline(screen);
	screen__put(screen, "Object:   ");
	screen__put(screen, *annotation->code.path ? annotation->code.path : annotation->object);
	screen__newline(screen);
	screen__put(screen, "Event:    ");
	screen__paragraph(screen, "%s: %s %s in it (%.2f%% of all), %s with its calls (%.2f%%)",
			  counter->name, format_amount(self, counter).text, counter->words,
			  amount__percent(self, annotation->all.amount),
			  format_amount(total, counter).text,
			  amount__percent(total, annotation->all.amount));
	vec_for_each(note, &annotation->notes) {
		screen__put(screen, "Note:     ");
		screen__paragraph(screen, "%s", *note);
	}
}

static void put_percent(struct screen *screen, struct amount part, struct amount whole)
{
	if (part.samples)
		report_text_percent(screen, part, whole);
	else
		screen__cell(screen, "", SHARE_CELLS);
	screen__put(screen, " ");
}

static void put_row(const struct annotation *annotation, struct screen *screen,
		    const struct listing_row *row)
{
	put_percent(screen, row->share.self, annotation->share.self);
	if (annotation->share.calls.samples)
		put_percent(screen, row->share.calls, annotation__total(annotation));
	screen__put(screen, " ");
	if (row->kind == ROW_PLACE || row->kind == ROW_GAP)
		screen__style(screen, STYLE_FAINT);
	screen__put_head(screen, row->text);
	screen__style(screen, STYLE_PLAIN);
	screen__newline(screen);
}

static void put_heading(const struct annotation *annotation, struct screen *screen,
			const char *title)
{
	screen__newline(screen);
	report_text_heading(screen, "   Self %s %s",
			    annotation->share.calls.samples ? "  Calls " : "", title);
}

static uint64_t weight_of(const struct annotated_line *line)
{
	return line->share.self.period + line->share.calls.period;
}

static int compare_weights(const void *left, const void *right)
{
	const struct annotated_line *a = left, *b = right;

	return compare_u64(weight_of(b), weight_of(a)) ?: strcmp(a->file, b->file) ?: compare_u64(a->number, b->number);
}

static void put_hot_lines(const struct annotation *annotation, struct screen *screen)
{
	AUTO(free) struct annotated_line *lines = annotation__sorted_lines(annotation);
	size_t count = annotation->lines.count;

	qsort(lines, count, sizeof(*lines), compare_weights);
	for (size_t i = 0; i < min_u64(count, HOT_LINES) && weight_of(&lines[i]); i++) {
		AUTO(free) char *text = spell_line(&lines[i], 0, false);

		if (!i)
			put_heading(annotation, screen, "Hottest lines");
		put_row(annotation, screen,
			&(struct listing_row){ ROW_LINE, text, lines[i].share });
	}
}

void annotation__write_text(const struct annotation *annotation, struct screen *screen,
			    double min_percent)
{
	struct listing_rows rows = { 0 };

	put_header(annotation, screen);
	if (annotation->instructions.count)
		put_hot_lines(annotation, screen);
	listing_rows__build(&rows, annotation, min_percent);
	if (rows.count)
		put_heading(annotation, screen,
			    annotation->instructions.count ? "Source and instructions" : "Source");
	vec_for_each(row, &rows)
		put_row(annotation, screen, row);
	listing_rows__clear(&rows);
}
