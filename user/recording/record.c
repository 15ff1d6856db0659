#include "recording/record.h"

/* A shorter column does not repay the entropy table that a block of its own would need. */
#define BLOCK_MIN_SIZE 128

void bytes__put_string(struct bytes *out, const char *text)
{
	if (text)
		bytes__put(out, text, strnlen(text, STRING_MAX_LENGTH));
	vec_push(out, 0);
}

const char *take_string(struct cursor *c)
{
	size_t start = c->at;
	const char *text = cursor__string(c);

	c->overrun |= c->at - start > STRING_MAX_LENGTH + 1;
	return c->overrun ? "" : text;
}

void bytes__put_record(struct bytes *out, uint64_t type, bool changes_model,
		       const struct bytes *body)
{
	bytes__put_uleb(out, type << 1 | changes_model);
	bytes__put_uleb(out, body->count);
	bytes__put(out, body->items, body->count);
}

bool take_record(struct cursor *c, struct record *record)
{
	uint64_t tag = take_uleb(c);

	record->type = tag >> 1;
	record->changes_model = tag & 1;
	record->body = cursor__slice(c, take_uleb(c));
	return !c->overrun;
}

void chunk_body__release(struct chunk_body *body)
{
	vec_free(&body->bytes);
	vec_free(&body->breaks);
}

size_t table_out__size(const struct table_out *table, size_t column_count)
{
	size_t size = 0;

	for (size_t i = 0; i < column_count; i++)
		size += table->columns[i].count;
	return size;
}

static size_t uleb_size(uint64_t value)
{
	size_t size = 1;

	while (value >>= 7)
		size++;
	return size;
}

void table_out__emit(struct table_out *table, enum record_type type, size_t column_count,
		     struct chunk_body *out)
{
	size_t size = uleb_size(table->first_id) + uleb_size(table->rows);

	if (!table->rows)
		return;
	for (size_t i = 0; i < column_count; i++)
		size += uleb_size(table->columns[i].count) + table->columns[i].count;
	bytes__put_uleb(&out->bytes, (uint64_t)type << 1);
	bytes__put_uleb(&out->bytes, size);
	bytes__put_uleb(&out->bytes, table->first_id);
	bytes__put_uleb(&out->bytes, table->rows);
	for (struct bytes *column = table->columns; column_count--; column++) {
		bytes__put_uleb(&out->bytes, column->count);
		bytes__put(&out->bytes, column->items, column->count);
		if (column->count >= BLOCK_MIN_SIZE)
			vec_push(&out->breaks, out->bytes.count);
		column->count = 0;
	}
	table->rows = 0;
}

void table_out__release(struct table_out *table)
{
	for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++)
		vec_free(&table->columns[i]);
}

bool table_in__open(struct table_in *table, struct cursor *body, size_t column_count)
{
	table->first_id = take_uleb(body);
	table->rows = take_uleb(body);
	table->column_count = column_count;
	for (size_t i = 0; i < column_count; i++)
		table->columns[i] = cursor__slice(body, cursor__left(body) ? take_uleb(body) : 0);
	/* Every row has something in the first column. */
	return !body->overrun && table->rows <= table->columns[0].size &&
	       table->first_id <= UINT32_MAX;
}
