/*
 * The headers of a little-endian ELF file, widened to 64 bits, and budgeted reads of the rest.
 * Another user may control every byte, and may change the file while it is read.
 */
#pragma once

#include <elf.h>

#include "base/vec.h"

#define ELF_MAX_TABLE (128 * MIB) /* one table */
#define ELF_MAX_READ (384 * MIB) /* everything read from one file */
#define ELF_MAX_SEGMENTS 256

struct elf_file {
	int fd; /* or -1, with `memory` */
	const uint8_t *memory;
	uint64_t size;
	uint64_t budget; /* bytes that may still be read */
	int error; /* the first failed read or broken limit; every read after it fails */

	uint8_t word; /* 4 or 8 */
	uint16_t machine;
	uint64_t entry_vaddr;
	VEC(Elf64_Phdr) segments;
	VEC(Elf64_Shdr) sections; /* empty if absent or outside the file */
	char *section_names;
	size_t section_names_size;
};

/* The caller sets `fd`, `memory` and `size`, zeroes the rest, and closes it even after failure. */
int elf_file__open(struct elf_file *elf);
void elf_file__close(struct elf_file *elf);

/* A range outside the file fails without setting `error`: the rest may still be of use. */
bool elf_file__read(struct elf_file *elf, uint64_t file_off, void *bytes, uint64_t size);
/* A copy, followed by a NUL, which the caller frees; or NULL. */
void *elf_file__load(struct elf_file *elf, uint64_t file_off, uint64_t size);
/* The same for a section that the file can do without: past a limit it sets no `error`. */
void *elf_file__load_extra(struct elf_file *elf, const Elf64_Shdr *section);

const char *elf_file__section_name(const struct elf_file *elf, const Elf64_Shdr *section);
/* The first of that name with contents, or of that type; else NULL. */
const Elf64_Shdr *elf_file__section(const struct elf_file *elf, const char *name);
const Elf64_Phdr *elf_file__segment(const struct elf_file *elf, uint32_t type);
/* How many bytes of the file are loaded from `vaddr` to the end of its segment, and from where. */
uint64_t elf_file__locate(const struct elf_file *elf, uint64_t vaddr, uint64_t *file_off);

static inline bool elf_file__is_x86(const struct elf_file *elf)
{
	return elf->machine == (elf->word == 8 ? EM_X86_64 : EM_386);
}

static inline bool segment__is_code(const Elf64_Phdr *segment)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}
