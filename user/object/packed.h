/* Sections that may be compressed. Each is an extra: one that cannot be read is left out. */
#pragma once

#include "object/elf_file.h"

#define PACKED_MAX_SIZE (64 * MIB)
/* Past the first mebibyte, no real table shrinks this much. */
#define PACKED_MAX_RATIO 64

/* The contents, plain or under SHF_COMPRESSED with zlib or zstd, for the caller to free; or NULL.
 */
void *packed__load(struct elf_file *elf, const Elf64_Shdr *section, size_t *size);
/* The same for a section that holds an xz stream. */
void *packed__load_xz(struct elf_file *elf, const Elf64_Shdr *section, size_t *size);
