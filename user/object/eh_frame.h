/*
 * A copy of .eh_frame and .debug_frame, and an index of their frame description entries (FDEs) by
 * address.
 */
#pragma once

#include "base/compressed_pages.h"
#include "base/cursor.h"
#include "object/elf_file.h"

#define EH_FRAME_MAX_FDES (2U << 20)
#define EH_FRAME_MAX_ENTRY (256 * KIB)

struct fde_range {
	uint64_t start; /* an ELF address, as everywhere in this file */
	uint32_t size;
	uint32_t entry_at;
};

/* Zeroed is empty. */
struct eh_frame {
	uint8_t *bytes;
	size_t size;
	struct compressed_pages *pages; /* of those, or NULL */
	size_t debug_size; /* the end of `bytes` that is .debug_frame */
	uint64_t vaddr;
	uint8_t word;
	VEC(struct fde_range) ranges; /* by start */
};

/* The part that many FDEs share. */
struct cie {
	uint64_t code_align;
	int64_t data_align;
	uint64_t return_column;
	uint8_t encoding; /* of addresses */
	bool has_augmentation;
	bool is_signal_frame;
	struct cursor program;
};

struct fde {
	struct cie cie;
	uint64_t start, size;
	struct cursor program;
};

/* Entries that cannot be parsed are left out. A failure is left in `elf->error`. */
void eh_frame__load(struct eh_frame *eh, struct elf_file *elf);
/* Adds the FDEs of code that has none yet. */
void eh_frame__add_debug_frame(struct eh_frame *eh, struct elf_file *elf);
void eh_frame__clear(struct eh_frame *eh);

/* The range that holds `vaddr`, or NULL. */
const struct fde_range *eh_frame__find(const struct eh_frame *eh, uint64_t vaddr);
/* The first range that starts after `vaddr`, or NULL. */
const struct fde_range *eh_frame__next(const struct eh_frame *eh, uint64_t vaddr);
bool eh_frame__parse(const struct eh_frame *eh, const struct fde_range *range, struct fde *fde);
