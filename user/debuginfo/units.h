/*
 * From an ELF address to its source line and the calls that were inlined there. Only each unit's
 * first entry is read at the start; the rest waits until an address falls in that unit.
 */
#pragma once

#include "debuginfo/spans.h"
#include "debuginfo/split_files.h"
#include "event/catalog.h"

struct source_frame {
	const char *function; /* as the object spells it; NULL if it is not known */
	const char *file; /* may be empty */
	uint32_t line;
	uint32_t start_line; /* of the function's declaration; 0 if unknown */
};

/* The innermost inlined call first, and last the function that holds them all. */
struct source_frames {
	struct source_frame items[MAX_INLINE_DEPTH];
	size_t count;
};

struct function_code {
	uint64_t entry_vaddr;
	struct spans ranges; /* with the parts that were moved away for being cold */
	bool lists_tail_calls; /* the compiler says that each has a call site */
};

struct call_site {
	bool is_tail;
	bool is_direct; /* it always calls the same function */
	const char *external_name; /* that function's symbol; NULL if it is static or not known */
};

struct units;

/* `split` and `sections`, which are those of `elf`, must outlive the result; `elf` need not. */
struct units *units__new(const struct sections *sections, const struct elf_file *elf,
			 struct split_files *split);
void units__free(struct units *units);
DEFINE_AUTO(units__free, struct units)

/* The strings live as long as `units`. False if nothing describes the address. */
bool units__find(struct units *units, uint64_t vaddr, struct source_frames *sources);
/* The function that holds the address. The caller zeroes `function`, and frees its ranges. */
bool units__function_code(struct units *units, uint64_t vaddr, struct function_code *function);
/* The same, where only its entry is wanted. */
bool units__entry(struct units *units, uint64_t vaddr, uint64_t *entry_vaddr);
/* The call or tail call that is described within these bytes. */
bool units__call_site(struct units *units, uint64_t start, uint64_t end, struct call_site *site);
