#include "recording/catalog_writer.h"

struct id_table {
	struct table_out out;
	VEC(uint32_t) file_ids; /* by catalog id; 0 until it is written */
	uint32_t last_id;
	uint64_t next_ref; /* what REF_NEXT stands for */
};

struct catalog_writer {
	const struct catalog *catalog;
	struct id_table strings, dsos, symbols, frames, stacks;
	VEC(uint32_t) path; /* the part of a stack that is not yet written, innermost first */
};

static void start_chunk(struct id_table *table)
{
	table->out.first_id = table->last_id + 1ULL;
	table->next_ref = table->out.first_id;
}

static uint32_t file_id(const struct id_table *table, uint32_t id)
{
	return id < table->file_ids.count ? table->file_ids.items[id] : 0;
}

static uint32_t assign_id(struct id_table *table, uint32_t id)
{
	vec_extend(&table->file_ids, (size_t)id + 1);
	table->file_ids.items[id] = ++table->last_id;
	return table->last_id;
}

static uint32_t add_row(struct id_table *table, uint32_t id)
{
	table->out.rows++;
	return assign_id(table, id);
}

static uint64_t ref_to(struct id_table *table, uint32_t id)
{
	if (id != table->next_ref)
		return id ? id + 1ULL : REF_NONE;
	table->next_ref++;
	return REF_NEXT;
}

static uint32_t define_string(struct catalog_writer *writer, uint32_t id)
{
	if (!id || file_id(&writer->strings, id))
		return file_id(&writer->strings, id);
	bytes__put_string(&writer->strings.out.columns[STRINGS_TEXT],
			  catalog__string(writer->catalog, id));
	return add_row(&writer->strings, id);
}

static uint32_t define_dso(struct catalog_writer *writer, uint32_t id)
{
	struct bytes *columns = writer->dsos.out.columns;

	if (!id || file_id(&writer->dsos, id))
		return file_id(&writer->dsos, id);
	struct dso dso = catalog__dso(writer->catalog, id);
	size_t id_size = min_u64(dso.build_id.size, BUILD_ID_MAX);

	bytes__put_string(&columns[DSOS_NAME], catalog__string(writer->catalog, dso.name));
	bytes__put_string(&columns[DSOS_PATH], catalog__string(writer->catalog, dso.path));
	bytes__put_uleb(&columns[DSOS_KIND], dso.kind);
	bytes__put_uleb(&columns[DSOS_SIZE], dso.size);
	bytes__put_uleb(&columns[DSOS_BUILD_ID], id_size);
	bytes__put(&columns[DSOS_BUILD_ID], dso.build_id.bytes, id_size);
	return add_row(&writer->dsos, id);
}

static uint32_t define_symbol(struct catalog_writer *writer, uint32_t id)
{
	struct bytes *columns = writer->symbols.out.columns;

	if (!id || file_id(&writer->symbols, id))
		return file_id(&writer->symbols, id);
	struct symbol symbol = catalog__symbol(writer->catalog, id);

	bytes__put_uleb(&columns[SYMBOLS_DSO], define_dso(writer, symbol.dso));
	bytes__put_uleb(&columns[SYMBOLS_NAME],
			ref_to(&writer->strings, define_string(writer, symbol.name)));
	bytes__put_uleb(&columns[SYMBOLS_START], symbol.start);
	return add_row(&writer->symbols, id);
}

/* The file is an id and no reference, so a reader that skips the column keeps count of those. */
static void put_location(struct catalog_writer *writer, uint32_t id)
{
	struct bytes *column = &writer->frames.out.columns[FRAMES_LOCATION];
	struct location location = catalog__location(writer->catalog, id);

	bytes__put_uleb(column, id ? 1 + (2ULL * location.line + location.inlined) : 0);
	if (id)
		bytes__put_uleb(column, define_string(writer, location.file));
}

static void define_frame(struct catalog_writer *writer, uint32_t id)
{
	struct bytes *columns = writer->frames.out.columns;
	struct frame frame = catalog__frame(writer->catalog, id);
	struct symbol symbol = catalog__symbol(writer->catalog, frame.symbol);
	bool own_dso = frame.dso != symbol.dso;

	bytes__put_uleb(&columns[FRAMES_MISS], (uint64_t)frame.miss << 1 | own_dso);
	if (own_dso)
		bytes__put_uleb(&columns[FRAMES_DSO], define_dso(writer, frame.dso));
	bytes__put_uleb(&columns[FRAMES_SYMBOL],
			ref_to(&writer->symbols, define_symbol(writer, frame.symbol)));
	bytes__put_uleb(&columns[FRAMES_OFFSET], frame.offset - symbol.start);
	if (!frame.symbol)
		bytes__put_uleb(&columns[FRAMES_INTO], frame.into);
	put_location(writer, frame.location);
	bytes__put_uleb(&columns[FRAMES_ROLE], frame.role);
	add_row(&writer->frames, id);
}

/* Fills `path`, and gives the file id of the part of the stack that is already written. */
static uint32_t find_new_part(struct catalog_writer *writer, uint32_t stack)
{
	writer->path.count = 0;
	for (; stack && !file_id(&writer->stacks, stack);
	     stack = catalog__stack(writer->catalog, stack).callers)
		vec_push(&writer->path, stack);
	return file_id(&writer->stacks, stack);
}

bool catalog_writer__define_frames(struct catalog_writer *writer, uint32_t stack, size_t limit)
{
	find_new_part(writer, stack);
	for (size_t i = writer->path.count; i--;) {
		uint32_t frame = catalog__stack(writer->catalog, writer->path.items[i]).frame;

		if (!frame || file_id(&writer->frames, frame))
			continue;
		define_frame(writer, frame);
		if (catalog_writer__pending(writer) > limit)
			return false;
	}
	return true;
}

uint64_t catalog_writer__stack_ref(struct catalog_writer *writer, uint32_t stack)
{
	struct bytes *columns = writer->stacks.out.columns;
	uint32_t callers = find_new_part(writer, stack);

	if (!writer->path.count)
		return callers ? callers + 1ULL : REF_NONE;
	bytes__put_uleb(&columns[STACKS_CALLERS], callers);
	bytes__put_uleb(&columns[STACKS_LENGTH], writer->path.count);
	for (size_t i = writer->path.count; i--;) {
		uint32_t frame = catalog__stack(writer->catalog, writer->path.items[i]).frame;

		bytes__put_uleb(&columns[STACKS_FRAME],
				ref_to(&writer->frames, file_id(&writer->frames, frame)));
		assign_id(&writer->stacks, writer->path.items[i]);
	}
	writer->stacks.out.rows++;
	return REF_NEXT;
}

size_t catalog_writer__pending(const struct catalog_writer *writer)
{
	return table_out__size(&writer->strings.out, STRINGS_COLUMNS) +
	       table_out__size(&writer->dsos.out, DSOS_COLUMNS) +
	       table_out__size(&writer->symbols.out, SYMBOLS_COLUMNS) +
	       table_out__size(&writer->frames.out, FRAMES_COLUMNS) +
	       table_out__size(&writer->stacks.out, STACKS_COLUMNS);
}

static void for_each_table(struct catalog_writer *writer, void (*visit)(struct id_table *table))
{
	visit(&writer->strings);
	visit(&writer->dsos);
	visit(&writer->symbols);
	visit(&writer->frames);
	visit(&writer->stacks);
}

void catalog_writer__emit(struct catalog_writer *writer, struct chunk_body *out)
{
	table_out__emit(&writer->dsos.out, RECORD_DSOS, DSOS_COLUMNS, out);
	table_out__emit(&writer->strings.out, RECORD_STRINGS, STRINGS_COLUMNS, out);
	table_out__emit(&writer->symbols.out, RECORD_SYMBOLS, SYMBOLS_COLUMNS, out);
	table_out__emit(&writer->frames.out, RECORD_FRAMES, FRAMES_COLUMNS, out);
	table_out__emit(&writer->stacks.out, RECORD_STACKS, STACKS_COLUMNS, out);
	for_each_table(writer, start_chunk);
}

struct catalog_writer *catalog_writer__new(const struct catalog *catalog)
{
	struct catalog_writer *writer = xcalloc(1, sizeof(*writer));

	writer->catalog = catalog;
	for_each_table(writer, start_chunk);
	return writer;
}

static void release_table(struct id_table *table)
{
	table_out__release(&table->out);
	vec_free(&table->file_ids);
}

void catalog_writer__free(struct catalog_writer *writer)
{
	if (!writer)
		return;
	for_each_table(writer, release_table);
	vec_free(&writer->path);
	free(writer);
}
