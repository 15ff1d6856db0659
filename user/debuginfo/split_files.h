/*
 * The files of split DWARF. A program built with -gsplit-dwarf keeps only a skeleton of each unit.
 * The rest is in a .dwo file for each, or in one .dwp package. An id in both proves the match.
 */
#pragma once

#include "debuginfo/sections.h"

/* Embed this, set the fields before `package`, and zero the rest. */
struct split_files {
	/* Fills `elf`, with its headers read. The caller closes it and its descriptor. */
	bool (*open)(struct split_files *files, const char *path, struct elf_file *elf);
	const char *binary_path;
	uint64_t *budget; /* as for sections__load */
	struct sections *package;
	bool tried_package, warned;
};

/* One unit's share of such a file. */
struct split_parts {
	struct sections *file; /* to free; NULL if it is the package */
	struct cursor contents[SECTION_COUNT];
};

/* False if the package is missing, or does not list the unit. */
bool split_files__from_package(struct split_files *files, uint64_t id, struct split_parts *parts);
bool split_files__from_path(struct split_files *files, const char *path, struct split_parts *parts);
/* Says, once, that inlined calls are left out for want of this file. */
void split_files__warn(struct split_files *files, const char *path);
void split_files__release(struct split_files *files);
