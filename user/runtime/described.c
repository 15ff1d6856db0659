#include "runtime/described.h"

#include <stdlib.h>

#include "base/text.h"

#define GENERATION_SIZE (16 * MIB)

struct text {
	struct cursor bytes;
	uint64_t kind; /* the item's value */
};

struct texts {
	struct text name, class, file, lines;
};

static char *to_utf8(struct text text)
{
	char *out = xmalloc(2 * text.bytes.size + 1), *end = out;

	while (cursor__left(&text.bytes) >= (text.kind ?: 1) && text.kind <= sizeof(uint32_t)) {
		if (text.kind)
			end += utf8_encode(cursor__uint(&text.bytes, text.kind), end);
		else
			*end++ = (char)cursor__u8(&text.bytes);
	}
	*end = 0;
	return out;
}

static size_t memory_of(const struct described_function *function)
{
	return 2 * (sizeof(*function) + strlen(function->name) + strlen(function->file)) +
	       function->lines_size;
}

static void drop_all(struct u64map *functions)
{
	u64map_for_each(entry, functions) {
		struct described_function *function = entry->pointer;

		free(function->name);
		free(function->file);
		free(function);
	}
	u64map__clear(functions);
}

static void keep(struct described *described, uint64_t identity,
		 struct described_function *function)
{
	if (described->memory > GENERATION_SIZE) {
		drop_all(&described->older);
		*described = (struct described){ .older = described->recent };
	}
	described->memory += memory_of(function);
	u64map__set_pointer(&described->recent, identity, function);
}

const struct described_function *described__find(struct described *described, uint64_t identity)
{
	struct described_function *function = u64map__get_pointer(&described->recent, identity);

	if (!function && (function = u64map__get_pointer(&described->older, identity))) {
		u64map__remove(&described->older, identity);
		keep(described, identity, function);
	}
	return function;
}

static void add(struct described *described, const struct frame_item *item,
		const struct texts *texts)
{
	struct cursor lines = texts->lines.bytes;
	struct described_function *function = xmalloc(sizeof(*function) + lines.size);
	AUTO(free) char *name = to_utf8(texts->name);
	AUTO(free) char *class = to_utf8(texts->class);

	*function =
		(struct described_function){ xasprintf("%s%s%s", class, *class ? "::" : "", name),
					     to_utf8(texts->file), item->number, texts->lines.kind,
					     lines.size };
	if (lines.size)
		memcpy(function->lines, lines.bytes, lines.size);
	keep(described, item->value, function);
}

bool described__next_item(struct described *described, struct cursor *section,
			  struct frame_item *item)
{
	struct texts texts = { 0 };
	struct text *const slots[] = { &texts.name, &texts.class, &texts.file, &texts.lines };

	for (const uint8_t *bytes; (bytes = cursor__take(section, sizeof(*item)));) {
		memcpy(item, bytes, sizeof(*item));
		if (item->type < ITEM_NAME)
			return true;
		if (item->type < ITEM_FUNCTION) {
			*slots[item->type - ITEM_NAME] =
				(struct text){ cursor__slice(section, item->number), item->value };
			cursor__take(section, -item->number % 8);
		} else if (!described__find(described, item->value)) {
			add(described, item, &texts);
		}
	}
	return false;
}

void described__clear(struct described *described)
{
	drop_all(&described->recent);
	drop_all(&described->older);
	described->memory = 0;
}
