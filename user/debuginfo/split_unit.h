/*
 * The entries of one split unit. libdw walks them. But it could find their strings, addresses and
 * ranges only by opening files itself, and 0.188 reads no packages, so those are looked up here.
 */
#pragma once

#include "debuginfo/split_files.h"

struct split_unit;

/* NULL unless the entry is a skeleton whose other part was found. The arguments must outlive it. */
struct split_unit *split_unit__open(struct split_files *files, const struct sections *binary,
				    Dwarf_Die *skeleton);
void split_unit__free(struct split_unit *unit);
DEFINE_AUTO(split_unit__free, struct split_unit)

Dwarf_Die split_unit__die(const struct split_unit *unit);
/* As dwarf_formstring. */
const char *split_unit__string(const struct split_unit *unit, Dwarf_Attribute *attribute);
/* UINT64_MAX if the attribute is no address. */
uint64_t split_unit__address(const struct split_unit *unit, Dwarf_Attribute *attribute);
/* As dwarf_ranges. */
ptrdiff_t split_unit__ranges(const struct split_unit *unit, Dwarf_Die *die, ptrdiff_t at,
			     Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);
