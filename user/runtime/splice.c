#include "runtime/runtime.h"

static struct memo_slot *slot_of(struct splice *splice, struct frame_key key)
{
	frame_memo__follow(&splice->memo, splice->catalog);
	return frame_memo__slot(&splice->memo, key.function, 0, key.position);
}

static uint32_t add_to_catalog(struct catalog *catalog, const struct runtime_frame *from)
{
	struct dso dso = { catalog__add_string(catalog, language__object(from->language)),
			   .kind = DSO_LANGUAGE };
	struct frame frame = { catalog__add_dso(catalog, &dso),
			       .role = from->is_compiled ? FRAME_PLAIN : FRAME_INTERPRETED };
	const char *file = from->file ?: "";

	if (!from->function) {
		frame.miss = MISS_FUNCTION_UNREAD;
		return catalog__add_frame(catalog, &frame);
	}
	struct symbol symbol = { frame.dso, catalog__add_string(catalog, from->function),
				 from->first_line ? language_start(file, from->first_line) : 0 };

	frame.symbol = catalog__add_symbol(catalog, &symbol);
	frame.offset = symbol.start;
	frame.location = catalog__add_location(
		catalog, &(struct location){ catalog__add_string(catalog, file), from->line });
	return catalog__add_frame(catalog, &frame);
}

void splice__add(struct splice *splice, size_t native, struct frame_key key,
		 const struct runtime_frame *frame)
{
	uint32_t id = add_to_catalog(splice->catalog, frame);

	if (key.function && frame->function)
		slot_of(splice, key)->frame = id;
	vec_push(&splice->added, (struct spliced){ native, splice->added.count, id });
}

bool splice__add_again(struct splice *splice, size_t native, struct frame_key key)
{
	uint32_t frame = key.function ? slot_of(splice, key)->frame : 0;

	if (frame)
		vec_push(&splice->added, (struct spliced){ native, splice->added.count, frame });
	return frame;
}

void splice__release(struct splice *splice)
{
	vec_free(&splice->added);
	described__clear(&splice->described);
	vec_free(&splice->items);
	vec_free(&splice->hosts);
	vec_free(&splice->anchors);
}

struct description *splice__description(struct splice *splice, uint64_t identity)
{
	struct description *found = identity ? described__find(&splice->described, identity) : NULL;

	if (identity && !found)
		described__ask_again(splice->tables, identity);
	return found;
}

void splice__use(struct splice *splice, size_t native, enum native_use use)
{
	splice->uses[native] = use;
	splice->has_uses = true;
}

static uint32_t with_role(struct splice *splice, uint32_t id, enum frame_role role)
{
	struct memo_slot *slot =
		slot_of(splice, (struct frame_key){ 0, (uint64_t)id * FRAME_ROLE_COUNT + role });

	if (!slot->frame) {
		struct frame frame = catalog__frame(splice->catalog, id);

		frame.role = role;
		slot->frame = catalog__add_frame(splice->catalog, &frame);
	}
	return slot->frame;
}

/* The outermost first. */
static int compare_spliced(const void *left, const void *right)
{
	const struct spliced *a = left, *b = right;

	return compare_u64(b->native, a->native) ?: compare_u64(a->order, b->order);
}

uint32_t splice__finish(struct splice *splice, const uint32_t *native_ids)
{
	if (!splice->added.count && !splice->has_uses)
		return catalog__add_frames(splice->catalog, native_ids, splice->native_count);
	size_t left = splice->native_count + splice->added.count, next = 0;
	uint32_t stack = 0;

	vec_sort(&splice->added, compare_spliced);
	if (left > STACK_MAX_FRAMES)
		splice->end = STACK_TOO_DEEP;
	for (size_t native = splice->native_count; left; left--) {
		bool is_added =
			next < splice->added.count && splice->added.items[next].native >= native;
		uint32_t frame =
			is_added ? splice->added.items[next++].frame : native_ids[--native];
		enum native_use use = is_added ? NATIVE_KEPT : splice->uses[native];

		if (left <= STACK_MAX_FRAMES && use != NATIVE_REPLACED)
			stack = catalog__add_stack(
				splice->catalog, stack,
				use ? with_role(splice, frame, (enum frame_role)use) : frame);
	}
	memset(splice->uses, NATIVE_KEPT, splice->native_count);
	splice->added.count = 0;
	splice->has_uses = false;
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
