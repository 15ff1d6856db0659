#include "recording/catalog_reader.h"

#define LOST_ID UINT32_MAX

/* Consecutive file ids whose entries were read. */
struct span {
	uint64_t first_id;
	size_t at; /* in `entries` */
};

/* Tables other than the stacks use only an entry's `id`. */
struct id_map {
	VEC(struct span) spans;
	VEC(struct read_stack) entries;
	uint64_t next_ref; /* what REF_NEXT stands for; 0 if this chunk has no such table */
};

struct catalog_reader {
	struct catalog *catalog;
	uint32_t epoch;
	struct catalog_cost added; /* to the catalog, which others add to as well */
	struct id_map strings, dsos, symbols, frames, stacks;
	VEC(struct read_stack) tips; /* the innermost stack of each of this chunk's runs */
	size_t next_tip;
};

static bool start_span(struct id_map *map, uint64_t first_id)
{
	uint64_t end = 1;

	if (map->spans.count) {
		const struct span *last = &map->spans.items[map->spans.count - 1];

		end = last->first_id + map->entries.count - last->at;
	}
	if (first_id < end)
		return false;
	if (first_id > end || !map->spans.count)
		vec_push(&map->spans, (struct span){ first_id, map->entries.count });
	map->next_ref = first_id;
	return true;
}

static struct read_stack find(const struct id_map *map, uint64_t id)
{
	const struct span *spans = map->spans.items;
	size_t low = vec_count_up_to(&map->spans, first_id, id);

	if (!id)
		return (struct read_stack){ 0 };
	size_t end = low < map->spans.count ? spans[low].at : map->entries.count;

	if (!low || id - spans[low - 1].first_id >= end - spans[low - 1].at)
		return (struct read_stack){ .id = LOST_ID };
	return map->entries.items[spans[low - 1].at + id - spans[low - 1].first_id];
}

static uint32_t take_ref(struct id_map *map, struct cursor *column)
{
	uint64_t ref = take_uleb(column);

	if (ref != REF_NEXT)
		return find(map, ref ? ref - 1 : 0).id;
	return map->next_ref ? find(map, map->next_ref++).id : LOST_ID;
}

static uint32_t damaged_frame(struct catalog_reader *reader)
{
	return catalog__add_frame(reader->catalog, &(struct frame){ .miss = MISS_DAMAGED });
}

static struct read_stack damaged_stack(struct catalog_reader *reader)
{
	return (struct read_stack){ catalog__add_stack(reader->catalog, 0, damaged_frame(reader)),
				    1, true };
}

static struct read_stack find_stack(struct catalog_reader *reader, uint64_t id)
{
	struct read_stack stack = find(&reader->stacks, id);

	return stack.id == LOST_ID ? damaged_stack(reader) : stack;
}

static uint32_t read_string(struct catalog_reader *reader, struct cursor *columns)
{
	return catalog__add_string(reader->catalog, take_string(&columns[STRINGS_TEXT]));
}

static uint32_t read_dso(struct catalog_reader *reader, struct cursor *columns)
{
	struct dso dso = { .size = take_uleb(&columns[DSOS_SIZE]) };
	uint64_t kind = take_uleb(&columns[DSOS_KIND]);
	uint64_t id_size = take_uleb(&columns[DSOS_BUILD_ID]);
	const void *id = cursor__take(&columns[DSOS_BUILD_ID], id_size);

	dso.name = catalog__add_string(reader->catalog, take_string(&columns[DSOS_NAME]));
	dso.path = catalog__add_string(reader->catalog, take_string(&columns[DSOS_PATH]));
	dso.kind = kind < DSO_KIND_COUNT ? kind : DSO_UNKNOWN;
	if (id && id_size <= BUILD_ID_MAX) {
		dso.build_id.size = id_size;
		memcpy(dso.build_id.bytes, id, id_size);
	}
	return catalog__add_dso(reader->catalog, &dso);
}

/* A function whose object is lost keeps its name, in the object `[unknown]`. */
static uint32_t read_symbol(struct catalog_reader *reader, struct cursor *columns)
{
	uint32_t dso = find(&reader->dsos, take_uleb(&columns[SYMBOLS_DSO])).id;
	struct symbol symbol = {
		.dso = dso == LOST_ID ? 0 : dso,
		.name = take_ref(&reader->strings, &columns[SYMBOLS_NAME]),
		.start = take_uleb(&columns[SYMBOLS_START]),
	};

	return symbol.name == LOST_ID ? LOST_ID : catalog__add_symbol(reader->catalog, &symbol);
}

static uint32_t read_location(struct catalog_reader *reader, struct cursor *column)
{
	uint64_t code = cursor__left(column) ? take_uleb(column) : 0;

	if (!code--)
		return 0;
	uint32_t file = find(&reader->strings, take_uleb(column)).id;

	return catalog__add_location(
		reader->catalog,
		&(struct location){ file == LOST_ID ? 0 : file, code / 2, code % 2 });
}

static uint32_t read_frame(struct catalog_reader *reader, struct cursor *columns)
{
	uint64_t code = take_uleb(&columns[FRAMES_MISS]), miss = code >> 1;
	struct frame frame = {
		.dso = code & 1 ? find(&reader->dsos, take_uleb(&columns[FRAMES_DSO])).id : 0,
		.symbol = take_ref(&reader->symbols, &columns[FRAMES_SYMBOL]),
		.offset = take_uleb(&columns[FRAMES_OFFSET]),
		.miss = miss < MISS_COUNT ? miss : MISS_UNKNOWN_RECORD,
		.location = read_location(reader, &columns[FRAMES_LOCATION]),
	};

	uint64_t role = cursor__left(&columns[FRAMES_ROLE]) ? take_uleb(&columns[FRAMES_ROLE]) : 0;

	frame.role = role < FRAME_ROLE_COUNT ? role : FRAME_PLAIN;
	if (!frame.symbol && cursor__left(&columns[FRAMES_INTO]))
		frame.into =
			min_u64(take_uleb(&columns[FRAMES_INTO]), frame.offset) & FRAME_MAX_INTO;
	if (frame.dso == LOST_ID || frame.symbol == LOST_ID || !frame.symbol == !frame.miss)
		return LOST_ID;
	struct symbol symbol = catalog__symbol(reader->catalog, frame.symbol);

	frame.offset += symbol.start;
	if (!(code & 1))
		frame.dso = symbol.dso;
	return catalog__add_frame(reader->catalog, &frame);
}

static bool read_rows(struct catalog_reader *reader, struct record *record, size_t column_count,
		      struct id_map *map,
		      uint32_t (*read_row)(struct catalog_reader *reader, struct cursor *columns))
{
	struct table_in table;

	if (!table_in__open(&table, &record->body, column_count) ||
	    !start_span(map, table.first_id))
		return false;
	for (uint64_t row = 0; row < table.rows; row++) {
		uint32_t id = read_row(reader, table.columns);

		if (table_in__overrun(&table))
			return false;
		vec_push(&map->entries, (struct read_stack){ .id = id });
	}
	return true;
}

static bool read_run(struct catalog_reader *reader, struct table_in *table)
{
	struct read_stack stack = find_stack(reader, take_uleb(&table->columns[STACKS_CALLERS]));

	for (uint64_t left = take_uleb(&table->columns[STACKS_LENGTH]); left; left--) {
		uint32_t frame = take_ref(&reader->frames, &table->columns[STACKS_FRAME]);

		if (table_in__overrun(table))
			return false;
		if (stack.depth == STACK_MAX_FRAMES)
			stack = damaged_stack(reader);
		stack.id = catalog__add_stack(reader->catalog, stack.id,
					      frame == LOST_ID ? damaged_frame(reader) : frame);
		stack.depth++;
		vec_push(&reader->stacks.entries, stack);
	}
	vec_push(&reader->tips, stack);
	return !table_in__overrun(table);
}

static bool read_stacks(struct catalog_reader *reader, struct record *record)
{
	struct table_in table;
	bool good = table_in__open(&table, &record->body, STACKS_COLUMNS) &&
		    start_span(&reader->stacks, table.first_id);

	for (uint64_t row = 0; good && row < table.rows; row++)
		good = read_run(reader, &table);
	return good;
}

static bool read_table(struct catalog_reader *reader, struct record *record)
{
	switch (record->type) {
	case RECORD_STRINGS:
		return read_rows(reader, record, STRINGS_COLUMNS, &reader->strings, read_string);
	case RECORD_DSOS:
		return read_rows(reader, record, DSOS_COLUMNS, &reader->dsos, read_dso);
	case RECORD_SYMBOLS:
		return read_rows(reader, record, SYMBOLS_COLUMNS, &reader->symbols, read_symbol);
	case RECORD_FRAMES:
		return read_rows(reader, record, FRAMES_COLUMNS, &reader->frames, read_frame);
	default:
		return read_stacks(reader, record);
	}
}

bool catalog_reader__read(struct catalog_reader *reader, struct record *record)
{
	size_t bytes = catalog__memory(reader->catalog);
	uint32_t stacks = catalog__counts(reader->catalog).stacks;
	bool good = read_table(reader, record);

	reader->added.bytes += catalog__memory(reader->catalog) - bytes;
	reader->added.stacks += catalog__counts(reader->catalog).stacks - stacks;
	return good;
}

struct read_stack catalog_reader__stack(struct catalog_reader *reader, uint64_t ref)
{
	if (ref != REF_NEXT)
		return find_stack(reader, ref ? ref - 1 : 0);
	if (reader->next_tip < reader->tips.count)
		return reader->tips.items[reader->next_tip++];
	return damaged_stack(reader);
}

static void reset_maps(struct catalog_reader *reader, bool forget)
{
	struct id_map *maps[] = { &reader->strings, &reader->dsos, &reader->symbols,
				  &reader->frames, &reader->stacks };

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++) {
		maps[i]->next_ref = 0;
		if (!forget)
			continue;
		vec_free(&maps[i]->spans);
		vec_free(&maps[i]->entries);
	}
}

bool catalog_reader__start_chunk(struct catalog_reader *reader, uint32_t epoch)
{
	bool is_new = epoch != reader->epoch;

	reset_maps(reader, is_new);
	reader->epoch = epoch;
	reader->tips.count = 0;
	reader->next_tip = 0;
	return is_new;
}

static size_t map_memory(const struct id_map *map)
{
	return map->entries.count * sizeof(struct read_stack) +
	       map->spans.count * sizeof(struct span);
}

struct catalog_cost catalog_reader__cost(const struct catalog_reader *reader)
{
	struct catalog_cost cost = reader->added;

	cost.bytes += map_memory(&reader->strings) + map_memory(&reader->dsos) +
		      map_memory(&reader->symbols) + map_memory(&reader->frames) +
		      map_memory(&reader->stacks);
	return cost;
}

struct catalog_reader *catalog_reader__new(struct catalog *catalog)
{
	struct catalog_reader *reader = xcalloc(1, sizeof(*reader));

	reader->catalog = catalog;
	return reader;
}

void catalog_reader__free(struct catalog_reader *reader)
{
	if (!reader)
		return;
	reset_maps(reader, true);
	vec_free(&reader->tips);
	free(reader);
}
