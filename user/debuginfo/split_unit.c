#include "debuginfo/split_unit.h"

#include <dwarf.h>

/* What split_unit__ranges gives after an entry's only range. Lists give their offset plus two. */
#define PAST_ONLY_RANGE 1

struct unit_header {
	uint64_t id;
	Dwarf_Half version;
	uint8_t type, address_size, offset_size;
};

struct split_unit {
	struct unit_header header;
	struct split_parts parts;
	struct sections *entries;
	Dwarf_Die die;
	/* The skeleton's. */
	struct cursor addresses, ranges;
	Dwarf_Addr base;
};

static bool read_header(Dwarf_Die *die, struct unit_header *header)
{
	return !dwarf_cu_info(die->cu, &header->version, &header->type, NULL, NULL, &header->id,
			      &header->address_size, &header->offset_size) &&
	       (header->address_size == 4 || header->address_size == 8);
}

/* An index or an offset, as it is stored. A section's image is padded, so this stays in it. */
static uint64_t raw_value(const Dwarf_Attribute *attribute, const struct unit_header *header)
{
	struct cursor value = cursor__over(attribute->valp, 10);
	unsigned form = attribute->form;

	if (form >= DW_FORM_strx1 && form <= DW_FORM_strx4)
		return cursor__uint(&value, 1 + form - DW_FORM_strx1);
	if (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4)
		return cursor__uint(&value, 1 + form - DW_FORM_addrx1);
	if (form == DW_FORM_sec_offset || form == DW_FORM_strp)
		return cursor__uint(&value, header->offset_size);
	if (form == DW_FORM_strx || form == DW_FORM_addrx || form == DW_FORM_rnglistx ||
	    form == DW_FORM_GNU_str_index || form == DW_FORM_GNU_addr_index)
		return cursor__uleb(&value);
	return UINT64_MAX;
}

/* UINT64_MAX if there is none. */
static uint64_t table_item(struct cursor table, size_t header_size, uint64_t index, size_t size)
{
	cursor__seek(&table, index < table.size ? header_size + index * size : UINT64_MAX);
	uint64_t value = cursor__uint(&table, size);

	return table.overrun ? UINT64_MAX : value;
}

const char *split_unit__string(const struct split_unit *unit, Dwarf_Attribute *attribute)
{
	const struct unit_header *header = &unit->header;
	struct cursor strings = unit->parts.contents[SECTION_STR];
	uint64_t at = raw_value(attribute, header);

	if (attribute->form == DW_FORM_string)
		return dwarf_formstring(attribute);
	if (attribute->form != DW_FORM_strp)
		at = table_item(unit->parts.contents[SECTION_STR_OFFSETS],
				header->version >= 5 ? 2 * header->offset_size : 0, at,
				header->offset_size);
	cursor__seek(&strings, at);
	const char *text = cursor__string(&strings);

	return strings.overrun ? NULL : text;
}

static uint64_t address_at(const struct split_unit *unit, uint64_t index)
{
	return table_item(unit->addresses, 0, index, unit->header.address_size);
}

uint64_t split_unit__address(const struct split_unit *unit, Dwarf_Attribute *attribute)
{
	return address_at(unit, raw_value(attribute, &unit->header));
}

static bool only_range(const struct split_unit *unit, Dwarf_Die *die, Dwarf_Addr *start,
		       Dwarf_Addr *end)
{
	Dwarf_Attribute low, high;
	Dwarf_Word size;

	if (!dwarf_attr(die, DW_AT_low_pc, &low) || !dwarf_attr(die, DW_AT_high_pc, &high))
		return false;
	uint64_t end_index = raw_value(&high, &unit->header);

	*start = address_at(unit, raw_value(&low, &unit->header));
	*end = end_index != UINT64_MAX	       ? address_at(unit, end_index)
	       : dwarf_formudata(&high, &size) ? *start
					       : *start + size;
	return *end != UINT64_MAX;
}

/* Before DWARF 5, the lists are pairs of addresses, in the binary. */
static bool next_pair(const struct split_unit *unit, struct cursor *list, Dwarf_Addr *base,
		      Dwarf_Addr *start, Dwarf_Addr *end)
{
	size_t size = unit->header.address_size;

	*start = cursor__uint(list, size);
	*end = cursor__uint(list, size);
	if (!*start && !*end)
		return false;
	if (*start == UINT64_MAX >> (64 - 8 * size)) {
		*base = *end;
		*start = *end = 0;
	}
	*start += *base;
	*end += *base;
	return true;
}

/* An entry that only sets the base gives an empty range. */
static bool next_entry(const struct split_unit *unit, struct cursor *list, Dwarf_Addr *base,
		       Dwarf_Addr *start, Dwarf_Addr *end)
{
	uint8_t kind = cursor__u8(list);
	uint64_t first = cursor__uleb(list);

	*start = kind == DW_RLE_offset_pair ? *base + first : address_at(unit, first);
	if (kind == DW_RLE_base_addressx)
		*base = *end = *start;
	else if (kind == DW_RLE_startx_endx)
		*end = address_at(unit, cursor__uleb(list));
	else if (kind == DW_RLE_startx_length)
		*end = *start + cursor__uleb(list);
	else if (kind == DW_RLE_offset_pair)
		*end = *base + cursor__uleb(list);
	else
		return false;
	return *start != UINT64_MAX && *end != UINT64_MAX;
}

static uint64_t list_offset(const struct split_unit *unit, Dwarf_Attribute *ranges)
{
	size_t size = unit->header.offset_size, header_size = size == 4 ? 12 : 20;
	uint64_t value = raw_value(ranges, &unit->header);

	if (ranges->form != DW_FORM_rnglistx)
		return value;
	value = table_item(unit->parts.contents[SECTION_RNGLISTS], header_size, value, size);
	return value < UINT64_MAX - header_size ? header_size + value : UINT64_MAX;
}

ptrdiff_t split_unit__ranges(const struct split_unit *unit, Dwarf_Die *die, ptrdiff_t at,
			     Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
	bool has_entries = unit->header.version >= 5;
	struct cursor list = has_entries ? unit->parts.contents[SECTION_RNGLISTS] : unit->ranges;
	Dwarf_Attribute ranges;

	if (at == PAST_ONLY_RANGE)
		return 0;
	if (!at && !dwarf_attr(die, DW_AT_ranges, &ranges))
		return only_range(unit, die, start, end) ? PAST_ONLY_RANGE : 0;
	cursor__seek(&list, at ? (uint64_t)at - 2 : list_offset(unit, &ranges));
	*base = at ? *base : unit->base;
	bool found = (has_entries ? next_entry : next_pair)(unit, &list, base, start, end);

	return found && !list.overrun ? (ptrdiff_t)list.at + 2 : 0;
}

/* Takes over `unit->parts`, and leaves nothing behind if the unit is not in them. */
static bool find_entries(struct split_unit *unit, uint64_t *budget)
{
	Dwarf_Off at = 0, next;
	size_t header_size;
	struct unit_header header;

	if (!sections__of_entries(unit->parts.contents, budget, &unit->entries)) {
		Dwarf *dwarf = unit->entries->dwarf;

		for (; !dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) && next > at;
		     at = next) {
			if (dwarf_offdie(dwarf, at + header_size, &unit->die) &&
			    read_header(&unit->die, &header) && header.id == unit->header.id &&
			    header.version == unit->header.version &&
			    header.offset_size == unit->header.offset_size)
				return true;
		}
	}
	sections__free(MOVE(unit->entries));
	sections__free(MOVE(unit->parts.file));
	return false;
}

/* The binary's section from the offset in one of these attributes on. */
static struct cursor skeletons_part(const struct split_unit *unit, Dwarf_Die *skeleton,
				    struct cursor section, unsigned name, unsigned older_name)
{
	Dwarf_Attribute attribute;

	if (dwarf_attr(skeleton, name, &attribute) || dwarf_attr(skeleton, older_name, &attribute))
		cursor__seek(&section, raw_value(&attribute, &unit->header));
	return cursor__slice(&section, cursor__left(&section));
}

static const char *skeletons_text(Dwarf_Die *skeleton, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(skeleton, name, &attribute));
}

/* In the package, where the compiler wrote it, or beside the binary. */
static bool find_file(struct split_unit *unit, struct split_files *files, const char *name,
		      const char *folder)
{
	const char *slash = strrchr(files->binary_path, '/');
	AUTO(free) char *written = *name == '/' ? xstrdup(name) : xasprintf("%s/%s", folder, name);
	AUTO(free)
	char *beside = xasprintf("%.*s/%s", slash ? (int)(slash - files->binary_path) : 0,
				 files->binary_path, basename(name));

	if ((split_files__from_package(files, unit->header.id, &unit->parts) &&
	     find_entries(unit, files->budget)) ||
	    (split_files__from_path(files, written, &unit->parts) &&
	     find_entries(unit, files->budget)) ||
	    (split_files__from_path(files, beside, &unit->parts) &&
	     find_entries(unit, files->budget)))
		return true;
	split_files__warn(files, written);
	return false;
}

struct split_unit *split_unit__open(struct split_files *files, const struct sections *binary,
				    Dwarf_Die *skeleton)
{
	const char *name = skeletons_text(skeleton, DW_AT_dwo_name)
				   ?: skeletons_text(skeleton, DW_AT_GNU_dwo_name);
	AUTO(split_unit__free) struct split_unit *unit = xcalloc(1, sizeof(*unit));

	if (!name || !read_header(skeleton, &unit->header) || !unit->header.id ||
	    !find_file(unit, files, name, skeletons_text(skeleton, DW_AT_comp_dir) ?: "."))
		return NULL;
	unit->addresses = skeletons_part(unit, skeleton, binary->contents[SECTION_ADDR],
					 DW_AT_addr_base, DW_AT_GNU_addr_base);
	unit->ranges = skeletons_part(unit, skeleton, binary->contents[SECTION_RANGES],
				      DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base);
	if (dwarf_hasattr(skeleton, DW_AT_low_pc) && dwarf_lowpc(skeleton, &unit->base))
		return NULL;
	return MOVE(unit);
}

void split_unit__free(struct split_unit *unit)
{
	if (!unit)
		return;
	sections__free(unit->entries);
	sections__free(unit->parts.file);
	free(unit);
}

Dwarf_Die split_unit__die(const struct split_unit *unit)
{
	return unit->die;
}
