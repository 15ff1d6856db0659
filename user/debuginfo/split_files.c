#include "debuginfo/split_files.h"

#include "base/log.h"

/* The columns of a package's index. Only version 5 has the last. */
enum {
	COLUMN_INFO = 1,
	COLUMN_ABBREV = 3,
	COLUMN_STR_OFFSETS = 6,
	COLUMN_RNGLISTS = 8,
};

#define MAX_COLUMNS 16
#define MAX_PROBES 1024

static struct sections *load(struct split_files *files, const char *path)
{
	struct elf_file elf = { .fd = -1 };
	struct sections *sections = NULL;

	if (files->open(files, path, &elf))
		sections__load_split(&elf, files->budget, &sections);
	close_auto(&elf.fd);
	elf_file__close(&elf);
	return sections;
}

bool split_files__from_path(struct split_files *files, const char *path, struct split_parts *parts)
{
	parts->file = load(files, path);
	if (parts->file)
		memcpy(parts->contents, parts->file->contents, sizeof(parts->contents));
	return parts->file;
}

static uint64_t item_at(struct cursor table, uint64_t index, size_t size)
{
	cursor__seek(&table, index * size);
	return cursor__uint(&table, size);
}

/* The row, from 1, that the index's hash table gives for a unit; or 0. */
static uint32_t find_row(struct cursor *index, uint32_t slots, uint64_t id)
{
	struct cursor ids = cursor__slice(index, 8ULL * slots);
	struct cursor rows = cursor__slice(index, 4ULL * slots);
	uint32_t slot = id, step = id >> 32 | 1;

	for (int probe = 0; probe < MAX_PROBES; probe++, slot += step) {
		uint32_t row = item_at(rows, slot & (slots - 1), 4);

		if (!row || item_at(ids, slot & (slots - 1), 8) == id)
			return row;
	}
	return 0;
}

static enum dwarf_section section_of_column(uint32_t column, uint32_t version)
{
	if (column == COLUMN_INFO || column == COLUMN_ABBREV)
		return column == COLUMN_INFO ? SECTION_INFO : SECTION_ABBREV;
	if (column == COLUMN_STR_OFFSETS)
		return SECTION_STR_OFFSETS;
	return column == COLUMN_RNGLISTS && version == 5 ? SECTION_RNGLISTS : SECTION_COUNT;
}

static bool slice_package(const struct sections *package, uint64_t id, struct split_parts *parts)
{
	struct cursor index = package->contents[SECTION_CU_INDEX];
	uint32_t version = cursor__u32(&index), columns = cursor__u32(&index);
	uint32_t units = cursor__u32(&index), slots = cursor__u32(&index);
	uint32_t row = find_row(&index, slots, id);

	if ((version != 2 && version != 5) || columns > MAX_COLUMNS || !row || row > units)
		return false;
	/* The offsets have the columns' kinds for a first row. */
	struct cursor offsets = cursor__slice(&index, 4ULL * columns * (units + 1ULL));
	struct cursor sizes = cursor__slice(&index, 4ULL * columns * units);

	*parts = (struct split_parts){ .contents[SECTION_STR] = package->contents[SECTION_STR] };
	for (uint64_t column = 0, at = (uint64_t)row * columns; column < columns; column++, at++) {
		enum dwarf_section section =
			section_of_column(item_at(offsets, column, 4), version);

		if (section == SECTION_COUNT)
			continue;
		struct cursor whole = package->contents[section];

		cursor__seek(&whole, item_at(offsets, at, 4));
		parts->contents[section] = cursor__slice(&whole, item_at(sizes, at - columns, 4));
	}
	return !index.overrun;
}

bool split_files__from_package(struct split_files *files, uint64_t id, struct split_parts *parts)
{
	if (!files->tried_package) {
		AUTO(free) char *path = xasprintf("%s.dwp", files->binary_path);

		files->tried_package = true;
		files->package = load(files, path);
	}
	return files->package && slice_package(files->package, id, parts);
}

void split_files__warn(struct split_files *files, const char *path)
{
	if (!files->warned)
		log_warning(
			"some inlined calls in %s are left out: its split debug information needs %s or %s.dwp, which is missing, damaged or of another build",
			files->binary_path, path, files->binary_path);
	files->warned = true;
}

void split_files__release(struct split_files *files)
{
	sections__free(MOVE(files->package));
}
