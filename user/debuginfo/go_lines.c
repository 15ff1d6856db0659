#include "debuginfo/go_lines.h"

#include "object/pclntab.h"

#define MAX_VALUES_SIZE MIB
/* Which of a function's tables has the index of the inlined call, and which of its data the calls.
 */
#define CALL_INDEX_TABLE 2
#define CALLS_DATUM 3
#define NO_DATUM UINT32_MAX
#define NOT_INLINED (-1)

/* What Go 1.20 moved. */
struct go_layout {
	size_t module_data_word; /* after the start and the end of the types, and read-only data */
	size_t call_size, call_name_at;
};

static const struct go_layout layout_1_18 = { 38, 20, 12 }, layout_1_20 = { 40, 16, 4 };

struct go_lines {
	struct pclntab section;
	const struct go_layout *layout;
	uint8_t *data; /* of all functions; NULL if it was not found */
	uint64_t data_size;
};

struct function_record {
	uint32_t start, size;
	uint32_t name, files, lines, call_indexes, unit, start_line, calls;
};

static uint32_t u32_at(const struct pclntab *section, uint64_t at)
{
	struct cursor c = pclntab__part(section, at, sizeof(uint32_t));

	return cursor__u32(&c);
}

/* NULL unless a string starts there. */
static const char *text_at(const struct pclntab *section, uint64_t table_at, uint32_t offset)
{
	struct cursor c = pclntab__part(section, table_at + offset - !!offset, GO_MAX_NAME);
	bool starts = !offset || !cursor__u8(&c);
	const char *text = cursor__string(&c);

	return starts && !c.overrun ? text : NULL;
}

static bool read_function(const struct pclntab *section, uint64_t index,
			  struct function_record *function)
{
	uint64_t entry_at = section->functions_at + 8 * index;
	struct cursor c = pclntab__part(
		section, section->functions_at + u32_at(section, entry_at + 4), UINT64_MAX);

	*function = (struct function_record){ cursor__u32(&c), .calls = NO_DATUM };
	function->size = u32_at(section, entry_at + 8) - function->start;
	function->name = cursor__u32(&c);
	cursor__take(&c, 12);
	function->files = cursor__u32(&c);
	function->lines = cursor__u32(&c);
	uint32_t table_count = cursor__u32(&c);

	function->unit = cursor__u32(&c);
	function->start_line = section->is_before_1_20 ? 0 : cursor__u32(&c);
	uint32_t datum_count = cursor__u32(&c) >> 24;
	struct cursor tables = cursor__slice(&c, 4ULL * table_count);

	cursor__seek(&tables, 4ULL * CALL_INDEX_TABLE);
	function->call_indexes = cursor__u32(&tables);
	if (datum_count > CALLS_DATUM && cursor__take(&c, 4ULL * CALLS_DATUM))
		function->calls = cursor__u32(&c);
	return !c.overrun && function->start == u32_at(section, entry_at);
}

static bool find_function(const struct pclntab *section, uint64_t text_off,
			  struct function_record *function)
{
	uint64_t low = 0;

	for (uint64_t left = section->count; left > 1; left -= left / 2)
		if (u32_at(section, section->functions_at + 8 * (low + left / 2)) <= text_off)
			low += left / 2;
	return read_function(section, low, function) && text_off - function->start < function->size;
}

static int64_t value_at(const struct pclntab *section, uint32_t table, uint32_t into)
{
	struct cursor c = pclntab__part(section, section->values_at + table, MAX_VALUES_SIZE);
	uint64_t end;

	return table ? pclntab_run_values(&c, into / section->quantum, &end) : -1;
}

static bool find_place(const struct pclntab *section, const struct function_record *function,
		       uint32_t into, struct source_frame *source)
{
	int64_t file = value_at(section, function->files, into);
	int64_t line = value_at(section, function->lines, into);

	if (file < 0 || line < 0)
		return false;
	source->file = text_at(section, section->files_at,
			       u32_at(section, section->units_at + 4 * (function->unit + file)));
	source->line = line;
	return source->file;
}

/* Moves `into` to an instruction that has the line of the call. */
static bool leave_call(const struct go_lines *lines, const struct function_record *function,
		       int64_t index, uint32_t *into, struct source_frame *source)
{
	const struct go_layout *layout = lines->layout;
	struct cursor c = cursor__over(lines->data, lines->data_size);

	if (index < 0 || function->calls == NO_DATUM)
		return false;
	cursor__seek(&c, function->calls + index * layout->call_size + layout->call_name_at);
	source->function = text_at(&lines->section, lines->section.names_at, cursor__u32(&c));
	*into = cursor__u32(&c);
	source->start_line = lines->section.is_before_1_20 ? 0 : cursor__u32(&c);
	return !c.overrun && source->function && *into < function->size;
}

bool go_lines__find(const struct go_lines *lines, uint64_t vaddr, struct source_frames *sources)
{
	const struct pclntab *section = &lines->section;
	struct function_record function;

	sources->count = 0;
	if (!find_function(section, vaddr - section->text_vaddr, &function))
		return false;
	uint32_t into = vaddr - section->text_vaddr - function.start;

	for (int64_t inner = INT64_MAX; sources->count < MAX_INLINE_DEPTH;) {
		struct source_frame *source = &sources->items[sources->count++];
		int64_t index = value_at(section, function.call_indexes, into);

		/* A call is listed after the one that it is in. */
		if (index >= inner || !find_place(section, &function, into, source))
			break;
		if (index == NOT_INLINED) {
			source->function = text_at(section, section->names_at, function.name);
			source->start_line = function.start_line;
			return true;
		}
		if (!leave_call(lines, &function, index, &into, source))
			break;
		inner = index;
	}
	sources->count = 0;
	return false;
}

/* Where the functions' data is, if a module's description of a known layout is at `module`. */
static uint64_t data_of_module(const struct go_lines *lines, struct elf_file *elf, uint64_t module)
{
	uint64_t at = module + (lines->layout->module_data_word - 3) * elf->word;
	uint64_t types = pclntab_read_pointer(elf, at),
		 types_end = pclntab_read_pointer(elf, at + elf->word);
	uint64_t read_only = pclntab_read_pointer(elf, at + 2ULL * elf->word);
	uint64_t data = pclntab_read_pointer(elf, at + 3ULL * elf->word);

	return types && types <= types_end && read_only && read_only <= data ? data : 0;
}

/* The description starts with the addresses of the table and of its names. */
static uint64_t find_data(const struct go_lines *lines, struct elf_file *elf)
{
	const struct pclntab *section = &lines->section;
	const Elf64_Shdr *own = elf_file__section(elf, ".go.module");
	const Elf64_Shdr *holder = own ? NULL : elf_file__section(elf, ".noptrdata");
	AUTO(free) void *bytes = holder ? elf_file__load_extra(elf, holder) : NULL;
	struct cursor c = cursor__over(bytes, bytes ? holder->sh_size : 0);

	if (own)
		return data_of_module(lines, elf, own->sh_addr);
	for (uint64_t previous = 0, word; cursor__left(&c); previous = word) {
		word = cursor__uint(&c, elf->word);
		if (previous == section->vaddr && word == section->vaddr + section->names_at)
			return data_of_module(lines, elf,
					      holder->sh_addr + c.at - 2ULL * elf->word);
	}
	return 0;
}

struct go_lines *go_lines__new(struct elf_file *binary, uint64_t *budget)
{
	AUTO(go_lines__free) struct go_lines *lines = xcalloc(1, sizeof(*lines));
	uint64_t file_off = 0;

	if (!pclntab__load(&lines->section, binary))
		return NULL;
	lines->layout = lines->section.is_before_1_20 ? &layout_1_18 : &layout_1_20;
	uint64_t data = find_data(lines, binary);
	uint64_t size =
		data ? min_u64(elf_file__locate(binary, data, &file_off), ELF_MAX_TABLE) : 0;

	if (lines->section.whole.size + size > *budget)
		return NULL;
	*budget -= lines->section.whole.size + size;
	if (size && (lines->data = elf_file__load(binary, file_off, size)))
		lines->data_size = size;
	return MOVE(lines);
}

void go_lines__free(struct go_lines *lines)
{
	if (!lines)
		return;
	pclntab__release(&lines->section);
	free(lines->data);
	free(lines);
}
