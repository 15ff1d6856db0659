/*
 * Runs an FDE's call frame instructions, to learn how to undo the frame at one address.
 *
 * libdw would not do. It keeps pointers into a live Elf handle, allocates for each lookup and keeps
 * every FDE that it has parsed, and libelf allocates what a header claims. An image must outlive
 * its file, stay within a budget, and know where FDEs are missing.
 */
#pragma once

#include "object/eh_frame.h"
#include "x86/registers.h"

/* CFA is the canonical frame address: the caller's stack pointer, unless a rule says otherwise. */
enum cfi_how {
	CFI_SAME,
	CFI_UNDEFINED,
	CFI_AT_OFFSET, /* in memory at CFA + offset */
	CFI_IS_OFFSET, /* CFA + offset */
	CFI_REGISTER, /* reg + offset */
	CFI_AT_EXPRESSION,
	CFI_IS_EXPRESSION,
};

struct cfi_value {
	uint8_t how; /* enum cfi_how */
	uint8_t reg;
	uint32_t expression_size;
	int64_t offset;
	const uint8_t *expression; /* inside the eh_frame */
};

struct cfi_row {
	struct cfi_value cfa; /* CFI_REGISTER or CFI_IS_EXPRESSION */
	struct cfi_value regs[REG_NUM_COUNT];
	bool is_signal_frame;
	uint32_t program_size; /* a measure of what the row cost to find */
};

/* `range` holds `vaddr`. False if the instructions are malformed. */
bool cfi__row(const struct eh_frame *eh, const struct fde_range *range, uint64_t vaddr,
	      struct cfi_row *row);
