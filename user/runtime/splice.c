#include "runtime/runtime.h"

void splice__add(struct splice *splice, size_t native, const struct runtime_frame *from)
{
	struct catalog *catalog = splice->catalog;
	struct dso dso = { catalog__add_string(catalog, from->object), .kind = DSO_ANON };
	struct location location = { catalog__add_string(catalog, from->file ?: ""), from->line,
				     from->inlined };
	struct symbol symbol = { catalog__add_dso(catalog, &dso),
				 catalog__add_string(catalog, from->function) };
	struct frame frame = { symbol.dso, catalog__add_symbol(catalog, &symbol),
			       .location = catalog__add_location(catalog, &location) };

	vec_push(&splice->added, (struct spliced){ native, splice->added.count,
						   catalog__add_frame(catalog, &frame) });
}

/* The outermost first. */
static int compare_spliced(const void *left, const void *right)
{
	const struct spliced *a = left, *b = right;

	return compare_u64(b->native, a->native) ?: compare_u64(a->order, b->order);
}

uint32_t splice__finish(struct splice *splice, const uint32_t *native_ids, enum stack_end *end)
{
	if (!splice->added.count)
		return catalog__add_frames(splice->catalog, native_ids, splice->native_count);
	size_t left = splice->native_count + splice->added.count, next = 0;
	uint32_t stack = 0;

	vec_sort(&splice->added, compare_spliced);
	if (left > STACK_MAX_FRAMES)
		*end = STACK_TOO_DEEP;
	for (size_t native = splice->native_count; left; left--) {
		bool is_added =
			next < splice->added.count && splice->added.items[next].native >= native;
		uint32_t frame =
			is_added ? splice->added.items[next++].frame : native_ids[--native];

		if (left <= STACK_MAX_FRAMES)
			stack = catalog__add_stack(splice->catalog, stack, frame);
	}
	splice->added.count = 0;
	return stack;
}

struct cursor sections__find(struct cursor sections, enum section_type type)
{
	while (cursor__left(&sections)) {
		uint32_t found = cursor__u32(&sections);
		struct cursor contents = cursor__slice(&sections, cursor__u32(&sections));

		if (found == type)
			return contents;
	}
	return (struct cursor){ 0 };
}
