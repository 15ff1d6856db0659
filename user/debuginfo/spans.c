#include "debuginfo/spans.h"

void spans__add(struct spans *spans, uint64_t start, uint64_t end, uint32_t value)
{
	if (start < end)
		vec_push(spans, (struct span){ start, end, value });
}

static int compare_starts(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return compare_u64(a->start, b->start);
}

/* How many start at or before `address`. */
static size_t count_up_to(const struct spans *sorted, uint64_t address)
{
	return vec_count_up_to(sorted, start, address);
}

/* A piece without a value from each bound to the next. The last is empty. */
static struct spans cut_at_bounds(const struct spans *spans)
{
	struct spans pieces = { 0 };
	size_t kept = 0;

	vec_for_each(span, spans) {
		vec_push(&pieces, (struct span){ span->start, span->start, SPANS_NONE });
		vec_push(&pieces, (struct span){ span->end, span->end, SPANS_NONE });
	}
	vec_sort(&pieces, compare_starts);
	vec_for_each(piece, &pieces) {
		if (kept)
			pieces.items[kept - 1].end = piece->start;
		if (!kept || pieces.items[kept - 1].start != piece->start)
			pieces.items[kept++] = *piece;
	}
	pieces.count = kept;
	return pieces;
}

/* `skip[i]` pieces from i on are taken. Paths are halved, so filling all takes near linear time. */
static size_t first_free(size_t *skip, size_t at)
{
	while (skip[at]) {
		skip[at] += skip[at + skip[at]];
		at += skip[at];
	}
	return at;
}

void spans__finish(struct spans *spans)
{
	struct spans pieces = cut_at_bounds(spans);
	AUTO(free) size_t *skip = xcalloc(pieces.count + 1, sizeof(*skip));

	vec_for_each(span, spans) {
		size_t at = first_free(skip, count_up_to(&pieces, span->start) - 1);

		for (; at < pieces.count && pieces.items[at].start < span->end;
		     at = first_free(skip, at)) {
			pieces.items[at].value = span->value;
			skip[at] = 1;
		}
	}
	free(spans->items);
	*spans = pieces;
}

uint32_t spans__find(const struct spans *spans, uint64_t address)
{
	size_t count = count_up_to(spans, address);

	return count ? spans->items[count - 1].value : SPANS_NONE;
}
