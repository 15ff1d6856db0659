#include "debuginfo/line_table.h"

#include <dwarf.h>
#include <limits.h>

struct entry {
	const char *name;
	uint64_t folder;
	char *path; /* once it is asked for */
};

struct entries {
	struct entry *items;
	size_t count, capacity;
};

struct line_row {
	uint64_t vaddr;
	uint32_t file, line;
};

struct sequence {
	size_t first, end; /* rows */
};

struct line_table {
	struct entries folders, files;
	VEC(struct line_row) rows;
	VEC(struct sequence) sequences;
	struct spans spans; /* to sequences */
};

struct parser {
	struct line_table *table;
	const struct sections *sections;
	const struct spans *code;
	uint8_t offset_size, instruction_size, line_range, opcode_base;
	int8_t line_base;
	const uint8_t *operand_counts;
	struct line_row row;
	size_t first; /* of the open sequence */
};

static const char *string_at(const struct parser *parser, enum dwarf_section which, uint64_t at)
{
	const struct cursor *section = &parser->sections->contents[which];

	return at < section->size ? (const char *)section->bytes + at : "";
}

static void read_form(const struct parser *parser, struct cursor *c, uint64_t form,
		      const char **text, uint64_t *number)
{
	if (form == DW_FORM_string)
		*text = cursor__string(c);
	else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
		*text = string_at(parser, form == DW_FORM_strp ? SECTION_STR : SECTION_LINE_STR,
				  cursor__uint(c, parser->offset_size));
	else if (form == DW_FORM_udata)
		*number = cursor__uleb(c);
	else if (form == DW_FORM_data1 || form == DW_FORM_data2)
		*number = cursor__uint(c, form == DW_FORM_data1 ? 1 : 2);
	else if (form == DW_FORM_data4 || form == DW_FORM_data8)
		*number = cursor__uint(c, form == DW_FORM_data4 ? 4 : 8);
	else if (form == DW_FORM_data16 || form == DW_FORM_block)
		cursor__take(c, form == DW_FORM_block ? cursor__uleb(c) : 16);
	else
		c->overrun = true;
}

static void read_entries(const struct parser *parser, struct cursor *c, struct entries *entries)
{
	uint8_t field_count = cursor__u8(c);
	struct cursor fields = *c;

	for (int i = 0; i < 2 * field_count; i++)
		cursor__uleb(c);
	for (uint64_t left = cursor__uleb(c); left && field_count && !c->overrun; left--) {
		struct cursor field = fields;
		struct entry entry = { .name = "" };

		for (int i = 0; i < field_count; i++) {
			uint64_t content = cursor__uleb(&field), number = 0;
			const char *text = "";

			read_form(parser, c, cursor__uleb(&field), &text, &number);
			if (content == DW_LNCT_path)
				entry.name = text;
			else if (content == DW_LNCT_directory_index)
				entry.folder = number;
		}
		vec_push(entries, entry);
	}
}

/* Before DWARF 5, both lists count from 1. */
static void read_old_entries(struct line_table *table, struct cursor *c, const char *comp_dir)
{
	const char *name;

	vec_push(&table->folders, (struct entry){ comp_dir ?: "" });
	while (*(name = cursor__string(c)))
		vec_push(&table->folders, (struct entry){ name });
	vec_push(&table->files, (struct entry){ "" });
	while (*(name = cursor__string(c))) {
		vec_push(&table->files, (struct entry){ name, cursor__uleb(c) });
		cursor__uleb(c); /* time */
		cursor__uleb(c); /* size */
	}
}

/* Leaves `unit` at the program. */
static bool read_header(struct parser *parser, struct cursor *unit, const char *comp_dir)
{
	uint16_t version = cursor__u16(unit);

	if (version >= 5)
		cursor__u16(unit); /* the sizes of addresses and segment selectors */
	struct cursor c = cursor__slice(unit, cursor__uint(unit, parser->offset_size));

	parser->instruction_size = cursor__u8(&c);
	cursor__take(&c, version >= 4 ? 2 : 1); /* operations an instruction, default_is_stmt */
	parser->line_base = (int8_t)cursor__u8(&c);
	parser->line_range = cursor__u8(&c);
	parser->opcode_base = cursor__u8(&c);
	if (version < 2 || version > 5 || !parser->line_range || !parser->opcode_base)
		return false;
	parser->operand_counts = cursor__take(&c, parser->opcode_base - 1);
	if (version < 5) {
		read_old_entries(parser->table, &c, comp_dir);
	} else {
		read_entries(parser, &c, &parser->table->folders);
		read_entries(parser, &c, &parser->table->files);
	}
	return !c.overrun;
}

/* Of the rows at one address, the last describes the instruction. */
static void add_row(struct parser *parser)
{
	struct line_table *table = parser->table;
	struct line_row *last = table->rows.count > parser->first
					? &table->rows.items[table->rows.count - 1]
					: NULL;

	if (last && last->vaddr == parser->row.vaddr)
		*last = parser->row;
	else if (!last || last->vaddr < parser->row.vaddr)
		vec_push(&table->rows, parser->row);
}

static void end_sequence(struct parser *parser)
{
	struct line_table *table = parser->table;

	if (table->rows.count > parser->first &&
	    spans__has(parser->code, table->rows.items[parser->first].vaddr)) {
		spans__add(&table->spans, table->rows.items[parser->first].vaddr, parser->row.vaddr,
			   table->sequences.count);
		vec_push(&table->sequences, (struct sequence){ parser->first, table->rows.count });
		parser->first = table->rows.count;
	}
	table->rows.count = parser->first;
	parser->row = (struct line_row){ .file = 1, .line = 1 };
}

static void run_extended(struct parser *parser, struct cursor *program)
{
	struct cursor c = cursor__slice(program, cursor__uleb(program));
	uint8_t opcode = cursor__u8(&c);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(parser);
	else if (opcode == DW_LNE_set_address)
		parser->row.vaddr = cursor__uint(&c, min_u64(cursor__left(&c), 8));
}

static void advance(struct parser *parser, uint64_t instructions)
{
	parser->row.vaddr += instructions * parser->instruction_size;
}

static void run_opcode(struct parser *parser, struct cursor *c, uint8_t opcode)
{
	if (opcode >= parser->opcode_base) {
		opcode -= parser->opcode_base;
		advance(parser, opcode / parser->line_range);
		parser->row.line += parser->line_base + opcode % parser->line_range;
		add_row(parser);
		return;
	}
	switch (opcode) {
	case 0:
		run_extended(parser, c);
		break;
	case DW_LNS_copy:
		add_row(parser);
		break;
	case DW_LNS_advance_pc:
		advance(parser, cursor__uleb(c));
		break;
	case DW_LNS_advance_line:
		parser->row.line += (uint32_t)cursor__sleb(c);
		break;
	case DW_LNS_set_file:
		parser->row.file = cursor__uleb(c);
		break;
	case DW_LNS_const_add_pc:
		advance(parser, (UINT8_MAX - parser->opcode_base) / parser->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		parser->row.vaddr += cursor__u16(c);
		break;
	default:
		for (int i = 0; i < parser->operand_counts[opcode - 1]; i++)
			cursor__uleb(c);
	}
}

struct line_table *line_table__read(const struct sections *sections, uint64_t offset,
				    const char *comp_dir, const struct spans *code)
{
	struct line_table *table = xcalloc(1, sizeof(*table));
	struct parser parser = { table, sections, code, .offset_size = 4,
				 .row = { .file = 1, .line = 1 } };
	struct cursor section = sections->contents[SECTION_LINE];

	cursor__seek(&section, offset);
	uint64_t length = cursor__u32(&section);

	if (length == UINT32_MAX) {
		parser.offset_size = 8;
		length = cursor__u64(&section);
	}
	struct cursor unit = cursor__slice(&section, length);

	if (read_header(&parser, &unit, comp_dir))
		while (cursor__left(&unit))
			run_opcode(&parser, &unit, cursor__u8(&unit));
	spans__finish(&table->spans);
	return table;
}

void line_table__free(struct line_table *table)
{
	if (!table)
		return;
	vec_for_each(file, &table->files)
		free(file->path);
	vec_free(&table->folders);
	vec_free(&table->files);
	vec_free(&table->rows);
	vec_free(&table->sequences);
	vec_free(&table->spans);
	free(table);
}

bool line_table__find(const struct line_table *table, uint64_t vaddr, uint32_t *file,
		      uint32_t *line)
{
	uint32_t found = spans__find(&table->spans, vaddr);

	if (found == SPANS_NONE)
		return false;
	struct sequence range = table->sequences.items[found];

	while (range.end - range.first > 1) {
		size_t middle = (range.first + range.end) / 2;

		if (table->rows.items[middle].vaddr <= vaddr)
			range.first = middle;
		else
			range.end = middle;
	}
	*file = table->rows.items[range.first].file;
	*line = table->rows.items[range.first].line;
	return true;
}

/* Leaves out empty and `.` parts. `..` stays, since a link may come before it. */
static void append_path(char *path, size_t size, const char *more)
{
	size_t length = *more == '/' ? 0 : strlen(path);
	const char *end = more + strnlen(more, PATH_MAX);

	for (bool rooted = *more == '/'; more < end; more++) {
		const char *slash = memchr(more, '/', end - more) ?: end;
		int part = slash - more;

		if (part > (*more == '.') && length < size)
			length += snprintf(path + length, size - length, "%s%.*s",
					   length || rooted ? "/" : "", part, more);
		more = slash;
	}
}

const char *line_table__file(struct line_table *table, uint64_t file)
{
	char path[PATH_MAX] = "";

	if (file >= table->files.count || !*table->files.items[file].name)
		return "";
	struct entry *entry = &table->files.items[file];

	if (entry->path)
		return entry->path;
	if (entry->folder < table->folders.count) {
		append_path(path, sizeof(path), table->folders.items[0].name);
		if (entry->folder)
			append_path(path, sizeof(path), table->folders.items[entry->folder].name);
	}
	append_path(path, sizeof(path), entry->name);
	return entry->path = xstrdup(path);
}
