/*
 * The DWARF sections that lines and inlined calls need, copied out of a file, decompressed, and
 * handed to libdw as a small ELF image in memory. So libdw never meets a compression that it does
 * not know or a file that changes under it, and never follows a link to a file by itself.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "object/elf_file.h"

enum dwarf_section {
	SECTION_INFO,
	SECTION_ABBREV,
	SECTION_LINE,
	SECTION_LINE_STR,
	SECTION_STR,
	SECTION_STR_OFFSETS,
	SECTION_ADDR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_CU_INDEX,
	SECTION_COUNT
};

struct sections {
	Dwarf *dwarf;
	struct cursor contents[SECTION_COUNT]; /* each is followed by a NUL */
	size_t size;
	uint8_t *image;
	Elf *elf;
};

/*
 * Takes what it uses from `*budget`, in bytes. Fails without a message: -ENODATA if the file has
 * no DWARF, -EFBIG past the budget, -EBADMSG for damage.
 */
int sections__load(struct elf_file *elf, uint64_t *budget, struct sections **out);
/* The same for the sections of a .dwo or .dwp file. libdw does not get them: `dwarf` is NULL. */
int sections__load_split(struct elf_file *elf, uint64_t *budget, struct sections **out);
/* The same with only the entries and their abbreviations from `contents`. */
int sections__of_entries(const struct cursor contents[SECTION_COUNT], uint64_t *budget,
			 struct sections **out);
void sections__free(struct sections *sections);
DEFINE_AUTO(sections__free, struct sections)
