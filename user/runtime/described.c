#include "runtime/described.h"

#include "base/text.h"

#define GENERATION_SIZE (8 * MIB)
#define SWEEP_INTERVAL_NS (30 * NS_PER_SEC)

static void append_text(char **text, struct cursor bytes, uint64_t width)
{
	size_t length = strlen(*text);

	*text = xreallocarray(*text, 1, length + 2 * bytes.size + 1);
	char *end = *text + length;

	while (cursor__left(&bytes) >= (width ?: 1) && width <= sizeof(uint32_t)) {
		if (width)
			end += utf8_encode(cursor__uint(&bytes, width), end);
		else
			*end++ = (char)cursor__u8(&bytes);
	}
	*end = 0;
}

static void append_table(struct described_table *table, struct cursor bytes, uint64_t value)
{
	vec_reserve(&table->bytes, table->bytes.count + bytes.size);
	if (bytes.size)
		memcpy(table->bytes.items + table->bytes.count, bytes.bytes, bytes.size);
	table->bytes.count += bytes.size;
	table->value = value;
}

static void add_part(struct description *description, const struct frame_item *item,
		     struct cursor *section)
{
	char **const texts[] = { &description->name, &description->class, &description->file };
	struct cursor bytes = cursor__slice(section, item->number);

	cursor__take(section, -item->number % 8);
	if (item->type <= ITEM_FILE)
		append_text(texts[item->type - ITEM_NAME], bytes, item->value);
	else if (item->type == ITEM_VALUE)
		vec_push(&description->values, item->value);
	else
		append_table(item->type == ITEM_LINES ? &description->lines : &description->index,
			     bytes, item->value);
}

static struct description *description__new(void)
{
	return xmemdup(&(struct description){ xstrdup(""), xstrdup(""), xstrdup("") },
		       sizeof(struct description));
}

static void description__free(struct description *description)
{
	free(description->name);
	free(description->class);
	free(description->file);
	vec_free(&description->lines.bytes);
	vec_free(&description->index.bytes);
	vec_free(&description->values);
	vec_free(&description->steps);
	free(description);
}
DEFINE_AUTO(description__free, struct description)

static size_t memory_of_steps(const struct description *description)
{
	return description->steps.capacity * sizeof(*description->steps.items);
}

static size_t memory_of(const struct description *description)
{
	return 2 * (sizeof(*description) + strlen(description->name) + strlen(description->class) +
		    strlen(description->file)) +
	       description->lines.bytes.capacity + description->index.bytes.capacity +
	       description->values.capacity * sizeof(uint64_t) + memory_of_steps(description);
}

static void keep(struct described *described, uint64_t identity, struct description *description)
{
	description->process = described->process;
	described->memory += memory_of(description);
	u64map__set_pointer(&described->recent, identity, description);
}

static void drop_all(struct u64map *descriptions)
{
	u64map_for_each(entry, descriptions)
		description__free(entry->pointer);
	u64map__clear(descriptions);
}

void described__ask_again(struct interpreter_tables *tables, uint64_t identity)
{
	if (is_marked_described(tables, identity))
		tables->described[identity % DESCRIBED_SLOTS] = 0;
}

/* Returns the memory of those that are left. */
static size_t keep_sampled(const struct described *described, struct u64map *descriptions,
			   struct interpreter_tables *tables)
{
	struct u64map kept = { 0 };
	size_t memory = 0;

	u64map_for_each(entry, descriptions) {
		struct description *description = entry->pointer;

		if (u64map__get(&described->sampled, description->process)) {
			u64map__set_pointer(&kept, entry->key, description);
			memory += memory_of(description);
			continue;
		}
		described__ask_again(tables, entry->key);
		description__free(description);
	}
	u64map__clear(descriptions);
	*descriptions = kept;
	return memory;
}

void described__tend(struct described *described, struct interpreter_tables *tables,
		     uint64_t process, uint64_t time_ns)
{
	described->process = process;
	u64map__set(&described->sampled, process, true);
	if (time_ns > described->swept_ns + SWEEP_INTERVAL_NS) {
		keep_sampled(described, &described->older, tables);
		described->memory = keep_sampled(described, &described->recent, tables);
		described->swept_ns = time_ns;
		u64map__clear(&described->sampled);
		u64map__set(&described->sampled, process, true);
	}
	if (described->memory <= GENERATION_SIZE)
		return;
	drop_all(&described->older);
	described->older = described->recent;
	described->recent = (struct u64map){ 0 };
	described->memory = 0;
}

struct description *described__find(struct described *described, uint64_t identity)
{
	struct description *description = u64map__get_pointer(&described->recent, identity);

	if (!description && (description = u64map__get_pointer(&described->older, identity))) {
		u64map__remove(&described->older, identity);
		keep(described, identity, description);
	}
	if (description)
		description->process = described->process;
	return description;
}

void described__note_decoded(struct described *described, struct description *description)
{
	description->is_decoded = true;
	described->memory += memory_of_steps(description);
}

bool described__next_item(struct described *described, struct cursor *section,
			  struct frame_item *item)
{
	AUTO(description__free) struct description *begun = NULL;

	for (const uint8_t *bytes; (bytes = cursor__take(section, sizeof(*item)));) {
		memcpy(item, bytes, sizeof(*item));
		if (item->type < ITEM_NAME)
			return true;
		begun = begun ?: description__new();
		if (item->type < ITEM_DESCRIBED) {
			add_part(begun, item, section);
			continue;
		}
		begun->number = item->number;
		if (described__find(described, item->value))
			description__free(MOVE(begun));
		else
			keep(described, item->value, MOVE(begun));
	}
	return false;
}

void described__clear(struct described *described)
{
	drop_all(&described->recent);
	drop_all(&described->older);
	u64map__clear(&described->sampled);
	described->memory = 0;
}
