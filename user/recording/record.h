/* The encodings inside a chunk: numbers, strings, records, and tables stored by column. */
#pragma once

#include "base/cursor.h"
#include "base/bytes.h"
#include "recording/format.h"

/* cursor__uleb, with the commonest case inlined. */
static inline uint64_t take_uleb(struct cursor *c)
{
	if (cursor__left(c) && c->bytes[c->at] < 0x80)
		return c->bytes[c->at++];
	return cursor__uleb(c);
}

/* NULL is stored as ""; text past STRING_MAX_LENGTH is cut. */
void bytes__put_string(struct bytes *out, const char *text);
/* cursor__string, with a string past the limit as an overrun. */
const char *take_string(struct cursor *c);

struct record {
	uint64_t type; /* enum record_type, or one from a later version */
	bool changes_model;
	struct cursor body;
};

void bytes__put_record(struct bytes *out, uint64_t type, bool changes_model,
		       const struct bytes *body);
/* False if the record is cut short. */
bool take_record(struct cursor *c, struct record *record);

/* A chunk's records, and the places where the statistics of its bytes change. */
struct chunk_body {
	struct bytes bytes;
	VEC(size_t) breaks;
};

void chunk_body__release(struct chunk_body *body);

/* The rows of one table that the current chunk adds. Zeroed is empty. */
struct table_out {
	uint64_t first_id, rows;
	struct bytes columns[TABLE_MAX_COLUMNS];
};

size_t table_out__size(const struct table_out *table, size_t column_count);
/* Appends the table's record, if it has rows, and empties it. */
void table_out__emit(struct table_out *table, enum record_type type, size_t column_count,
		     struct chunk_body *out);
void table_out__release(struct table_out *table);

struct table_in {
	uint64_t first_id, rows;
	struct cursor columns[TABLE_MAX_COLUMNS];
	size_t column_count;
};

/* Columns after the first `column_count` are ignored. False if the record is malformed. */
/* A column that was added after the file was written is empty. */
bool table_in__open(struct table_in *table, struct cursor *body, size_t column_count);

static inline bool table_in__overrun(const struct table_in *table)
{
	bool overrun = false;

	for (size_t i = 0; i < table->column_count; i++)
		overrun |= table->columns[i].overrun;
	return overrun;
}
