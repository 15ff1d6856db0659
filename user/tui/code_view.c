#include "tui/code_view.h"

#include "base/hash.h"

#define NOTE_WIDTH 60

void code_view__release(struct code_view *view)
{
	listing_rows__clear(&view->rows);
	strings__clear(&view->notes);
	annotation__free(MOVE(view->annotation));
}

void code_view__ask(struct code_view *view, struct annotation *counted, const struct query *query)
{
	uint64_t choices = 2 * query->counter + query->recent_only;

	view->wanted = counted ? hash_bytes(query->scope, sizeof(query->scope)) + choices : 0;
	if (counted)
		lister__submit(view->lister, counted, view->wanted);
}

bool code_view__poll(struct code_view *view)
{
	struct annotation *annotation = lister__take(view->lister, &view->shown);

	if (!annotation)
		return false;
	code_view__release(view);
	view->annotation = annotation;
	listing_rows__build(&view->rows, annotation, 0);
	return true;
}

const struct annotation *code_view__annotation(const struct code_view *view)
{
	return view->shown == view->wanted ? view->annotation : NULL;
}

static void add_note(struct code_view *view, struct table *table, const char *note)
{
	while (*note) {
		const char *space =
			strlen(note) > NOTE_WIDTH ? memrchr(note, ' ', NOTE_WIDTH + 1) : NULL;
		size_t length = space			    ? (size_t)(space - note)
				: strlen(note) > NOTE_WIDTH ? strcspn(note, " ")
							    : strlen(note);
		const char *text =
			strings__text(&view->notes, strings__add(&view->notes, note, length));

		vec_push(table, (struct item){ .key = ~table->count, .name = text, .detail = "" });
		note += length + strspn(note + length, " ");
	}
}

void code_view__fill(struct code_view *view, struct table *table, const char *search)
{
	const struct annotation *annotation = code_view__annotation(view);

	table->count = 0;
	if (!annotation)
		return;
	for (size_t i = 0; !*search && i < annotation->notes.count; i++)
		add_note(view, table, annotation->notes.items[i]);
	for (size_t i = 0; i < view->rows.count; i++) {
		const struct listing_row *row = &view->rows.items[i];
		/* Lines come and go as they are sampled; the other rows stay as they are. */
		uint64_t key =
			row->kind == ROW_LINE ? hash_bytes(row->text, strlen(row->text)) : i + 1;

		if (strcasestr(row->text, search))
			vec_push(table, (struct item){ .key = key,
						       .name = row->text,
						       .detail = "",
						       .self = row->share.self,
						       .total = row->share.calls,
						       .row = row });
	}
}

/* Negative if the first is hotter. Of equals, the earlier is. */
static int compare_heat(const struct item *a, const struct item *b)
{
	return compare_u64(b->self.period + b->total.period, a->self.period + a->total.period)
		       ?: compare_u64((uintptr_t)a, (uintptr_t)b);
}

size_t next_hot_item(const struct table *table, size_t from, bool backwards)
{
	const struct item *next = NULL, *first = NULL;
	int sign = backwards ? -1 : 1;

	vec_for_each(item, table) {
		if (!item->self.samples && !item->total.samples)
			continue;
		if (!first || sign * compare_heat(item, first) < 0)
			first = item;
		if (from < table->count && sign * compare_heat(item, &table->items[from]) > 0 &&
		    (!next || sign * compare_heat(item, next) < 0))
			next = item;
	}
	return first ? (size_t)((next ?: first) - table->items) : from < table->count ? from : 0;
}
