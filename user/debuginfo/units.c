#include "debuginfo/units.h"

#include <dwarf.h>

#include "debuginfo/line_table.h"
#include "debuginfo/split_unit.h"

#define MAX_LINKS 16

/* A function, or a call that was inlined into the scope `outer`. */
struct scope {
	Dwarf_Die die;
	uint32_t outer; /* SPANS_NONE for a function */
};

struct site {
	uint64_t vaddr; /* in its instruction */
	Dwarf_Die die;
};

struct unit {
	Dwarf_Die die;
	struct line_table *lines; /* NULL until the unit is read */
	struct split_unit *split; /* which has the scopes, if the entry is a skeleton */
	VEC(struct scope) scopes;
	struct spans spans; /* to the innermost scope */
	VEC(struct site) sites; /* by address */
};

struct units {
	const struct sections *sections;
	struct split_files *split_files;
	struct spans code; /* the executable sections */
	VEC(struct unit) all;
	struct spans spans; /* to `all` */
	uint64_t ranges_left; /* bounds the work when many entries share one long list */
};

static ptrdiff_t next_range(const struct split_unit *split, Dwarf_Die *die, ptrdiff_t at,
			    Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
	return split ? split_unit__ranges(split, die, at, base, start, end)
		     : dwarf_ranges(die, at, base, start, end);
}

/*
 * A linker leaves the description of the code that it discards, and moves it to address 0 or 1. It
 * may be long enough to overlap real code, so a range counts only if it starts in some.
 */
static bool add_ranges(struct units *units, const struct split_unit *split, Dwarf_Die *die,
		       struct spans *spans, uint32_t value)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;
	bool any = false;

	while (units->ranges_left && (at = next_range(split, die, at, &base, &start, &end)) > 0) {
		units->ranges_left--;
		if (start >= end || !spans__has(&units->code, start))
			continue;
		any = true;
		if (!spans)
			break;
		spans__add(spans, start, end, value);
	}
	return any;
}

struct walk {
	struct units *units;
	struct unit *unit;
	const char *latest; /* entry: a damaged sibling link must not lead to one twice */
};

static bool may_hold_code(int tag)
{
	return tag != DW_TAG_subroutine_type && tag != DW_TAG_array_type;
}

static bool address_of(const struct unit *unit, Dwarf_Die *die, unsigned name, Dwarf_Addr *vaddr)
{
	Dwarf_Attribute attribute;

	if (!dwarf_attr(die, name, &attribute))
		return false;
	if (!unit->split)
		return !dwarf_formaddr(&attribute, vaddr);
	*vaddr = split_unit__address(unit->split, &attribute);
	return *vaddr != UINT64_MAX;
}

/* Before DWARF 5, the return address is given as the low address. */
static void add_site(struct unit *unit, Dwarf_Die *die)
{
	Dwarf_Addr vaddr;

	if (address_of(unit, die, DW_AT_call_return_pc, &vaddr) ||
	    address_of(unit, die, DW_AT_low_pc, &vaddr))
		vec_push(&unit->sites, (struct site){ vaddr - 1, *die });
	else if (address_of(unit, die, DW_AT_call_pc, &vaddr))
		vec_push(&unit->sites, (struct site){ vaddr, *die });
}

static int compare_sites(const void *left, const void *right)
{
	return compare_u64(((const struct site *)left)->vaddr, ((const struct site *)right)->vaddr);
}

static void walk_children(struct walk *walk, Dwarf_Die *parent, uint32_t outer, int depth);

/* A scope's ranges are added after those of its children, which so take precedence. */
static void walk_entry(struct walk *walk, Dwarf_Die *die, uint32_t outer, int depth)
{
	struct unit *unit = walk->unit;
	int tag = dwarf_tag(die);
	uint32_t id = unit->scopes.count;

	if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
		if (outer != SPANS_NONE)
			add_site(unit, die);
		return;
	}
	if (tag == DW_TAG_subprogram && add_ranges(walk->units, unit->split, die, NULL, 0)) {
		outer = SPANS_NONE;
	} else if (tag != DW_TAG_inlined_subroutine || outer == SPANS_NONE) {
		if (may_hold_code(tag))
			walk_children(walk, die, tag == DW_TAG_subprogram ? SPANS_NONE : outer,
				      depth + 1);
		return;
	}
	vec_push(&unit->scopes, (struct scope){ *die, outer });
	walk_children(walk, die, id, depth + 1);
	add_ranges(walk->units, unit->split, die, &unit->spans, id);
}

static void walk_children(struct walk *walk, Dwarf_Die *parent, uint32_t outer, int depth)
{
	Dwarf_Die die;

	if (depth >= MAX_INLINE_DEPTH || dwarf_child(parent, &die))
		return;
	while ((const char *)die.addr > walk->latest) {
		walk->latest = die.addr;
		walk_entry(walk, &die, outer, depth);
		if (dwarf_siblingof(&die, &die))
			break;
	}
}

static uint64_t number_of(Dwarf_Die *die, unsigned name, uint64_t absent)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? absent : value;
}

/* libdw 0.188 may take a reference into a DWARF 5 supplement for one into the file itself. */
static bool follow_origin(Dwarf_Die *die)
{
	Dwarf_Attribute link;

	if (!dwarf_attr(die, DW_AT_abstract_origin, &link) &&
	    !dwarf_attr(die, DW_AT_call_origin, &link) &&
	    !dwarf_attr(die, DW_AT_specification, &link))
		return false;
	return link.form != DW_FORM_ref_sup4 && link.form != DW_FORM_ref_sup8 &&
	       dwarf_formref_die(&link, die);
}

/* Of the entry, or of those that it is an instance or the definition of. */
static bool find_attribute(const Dwarf_Die *entry, unsigned name, Dwarf_Attribute *attribute)
{
	Dwarf_Die die = *entry;

	for (int links = 0; !dwarf_attr(&die, name, attribute); links++)
		if (links == MAX_LINKS || !follow_origin(&die))
			return false;
	return true;
}

static const char *text_of(const struct unit *unit, const Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;

	if (!find_attribute(entry, name, &attribute))
		return NULL;
	return unit->split ? split_unit__string(unit->split, &attribute)
			   : dwarf_formstring(&attribute);
}

static uint32_t start_line_of(const Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Word line;

	if (!find_attribute(entry, DW_AT_decl_line, &attribute) ||
	    dwarf_formudata(&attribute, &line))
		return 0;
	return line;
}

static void read_unit(struct units *units, struct unit *unit)
{
	unit->lines = line_table__read(units->sections,
				       number_of(&unit->die, DW_AT_stmt_list, UINT64_MAX),
				       text_of(unit, &unit->die, DW_AT_comp_dir), &units->code);
	uint64_t budget = *units->split_files->budget;

	unit->split = split_unit__open(units->split_files, units->sections, &unit->die);
	units->ranges_left += budget - *units->split_files->budget;
	Dwarf_Die top = unit->split ? split_unit__die(unit->split) : unit->die;

	walk_children(&(struct walk){ units, unit, top.addr }, &top, SPANS_NONE, 0);
	spans__finish(&unit->spans);
	vec_sort(&unit->sites, compare_sites);
}

static struct unit *unit_at(struct units *units, uint64_t vaddr)
{
	uint32_t found = spans__find(&units->spans, vaddr);

	if (found == SPANS_NONE)
		return NULL;
	if (!units->all.items[found].lines)
		read_unit(units, &units->all.items[found]);
	return &units->all.items[found];
}

static const char *linkage_name_of(const struct unit *unit, Dwarf_Die *die)
{
	return text_of(unit, die, DW_AT_linkage_name)
		       ?: text_of(unit, die, DW_AT_MIPS_linkage_name);
}

/* A mangled name says more than the plain one. An assembler name, like `__GI_free`, says less. */
static const char *name_of(const struct unit *unit, Dwarf_Die *die)
{
	const char *linkage = linkage_name_of(unit, die);

	if (linkage && linkage[0] == '_' && (linkage[1] == 'Z' || linkage[1] == 'R'))
		return linkage;
	return text_of(unit, die, DW_AT_name) ?: linkage;
}

bool units__find(struct units *units, uint64_t vaddr, struct source_frames *sources)
{
	struct unit *unit = unit_at(units, vaddr);
	uint32_t file;
	struct source_frame source = { .file = "" };

	sources->count = 0;
	if (!unit)
		return false;
	if (line_table__find(unit->lines, vaddr, &file, &source.line))
		source.file = line_table__file(unit->lines, file);
	for (uint32_t id = spans__find(&unit->spans, vaddr); id != SPANS_NONE;) {
		struct scope *scope = &unit->scopes.items[id];

		source.function = name_of(unit, &scope->die);
		source.start_line = start_line_of(&scope->die);
		sources->items[sources->count++] = source;
		id = scope->outer;
		if (id == SPANS_NONE)
			break;
		source.file = line_table__file(unit->lines,
					       number_of(&scope->die, DW_AT_call_file, UINT64_MAX));
		source.line = number_of(&scope->die, DW_AT_call_line, 0);
	}
	if (!sources->count && *source.file)
		sources->items[sources->count++] = source;
	return sources->count;
}

static Dwarf_Die *function_at(struct unit *unit, uint64_t vaddr)
{
	uint32_t id = unit ? spans__find(&unit->spans, vaddr) : SPANS_NONE;

	if (id == SPANS_NONE)
		return NULL;
	while (unit->scopes.items[id].outer != SPANS_NONE)
		id = unit->scopes.items[id].outer;
	return &unit->scopes.items[id].die;
}

static bool has_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool value;

	return !dwarf_formflag(dwarf_attr(die, name, &attribute), &value) && value;
}

/* Compilers list the part with the entry first. */
bool units__entry(struct units *units, uint64_t vaddr, uint64_t *entry_vaddr)
{
	struct unit *unit = unit_at(units, vaddr);
	Dwarf_Die *die = function_at(unit, vaddr);
	Dwarf_Addr base, start, end;

	if (!die || next_range(unit->split, die, 0, &base, &start, &end) <= 0)
		return false;
	*entry_vaddr = start;
	return true;
}

bool units__function_code(struct units *units, uint64_t vaddr, struct function_code *function)
{
	struct unit *unit = unit_at(units, vaddr);
	Dwarf_Die *die = function_at(unit, vaddr);

	if (!die || !units__entry(units, vaddr, &function->entry_vaddr))
		return false;
	add_ranges(units, unit->split, die, &function->ranges, 0);
	spans__finish(&function->ranges);
	function->lists_tail_calls = has_flag(die, DW_AT_call_all_calls) ||
				     has_flag(die, DW_AT_call_all_tail_calls) ||
				     has_flag(die, DW_AT_GNU_all_call_sites) ||
				     has_flag(die, DW_AT_GNU_all_tail_call_sites);
	return units->ranges_left;
}

bool units__call_site(struct units *units, uint64_t start, uint64_t end, struct call_site *site)
{
	struct unit *unit = unit_at(units, start);
	size_t count = unit ? vec_count_up_to(&unit->sites, vaddr, end - 1) : 0;
	Dwarf_Attribute external;

	if (!count || unit->sites.items[count - 1].vaddr < start)
		return false;
	Dwarf_Die *die = &unit->sites.items[count - 1].die;

	*site = (struct call_site){
		has_flag(die, DW_AT_call_tail_call) || has_flag(die, DW_AT_GNU_tail_call),
		dwarf_hasattr(die, DW_AT_call_origin) || dwarf_hasattr(die, DW_AT_abstract_origin),
	};
	if (find_attribute(die, DW_AT_external, &external))
		site->external_name = linkage_name_of(unit, die) ?: text_of(unit, die, DW_AT_name);
	return true;
}

/* .debug_aranges would be quicker, but clang writes none, and a mixed program has half of one. */
static void list_units(struct units *units)
{
	Dwarf *dwarf = units->sections->dwarf;
	Dwarf_Off at = 0, next;
	size_t header_size;

	for (; !dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) && next > at;
	     at = next) {
		struct unit unit = { 0 };

		if (dwarf_offdie(dwarf, at + header_size, &unit.die) &&
		    add_ranges(units, NULL, &unit.die, &units->spans, units->all.count))
			vec_push(&units->all, unit);
	}
	spans__finish(&units->spans);
}

struct units *units__new(const struct sections *sections, const struct elf_file *elf,
			 struct split_files *split)
{
	struct units *units = xcalloc(1, sizeof(*units));

	units->sections = sections;
	units->split_files = split;
	units->ranges_left = sections->size;
	vec_for_each(section, &elf->sections)
		if (section->sh_flags & SHF_EXECINSTR && section->sh_addr)
			spans__add(&units->code, section->sh_addr,
				   section->sh_addr + section->sh_size, 0);
	spans__finish(&units->code);
	list_units(units);
	return units;
}

void units__free(struct units *units)
{
	if (!units)
		return;
	vec_for_each(unit, &units->all) {
		line_table__free(unit->lines);
		split_unit__free(unit->split);
		vec_free(&unit->scopes);
		vec_free(&unit->spans);
		vec_free(&unit->sites);
	}
	vec_free(&units->all);
	vec_free(&units->spans);
	vec_free(&units->code);
	free(units);
}
