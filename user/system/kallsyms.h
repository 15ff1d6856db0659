/* The running kernel's functions, from the text of /proc/kallsyms and /proc/modules. */
#pragma once

#include "event/catalog.h"

struct kallsyms;

struct kernel_symbol {
	const char *module; /* NULL for the kernel itself */
	const char *name; /* NULL if no function covers the address */
	uint64_t base; /* `_stext`, or the module's first function */
	uint64_t start; /* of the function */
};

/* Either stream may be NULL, and the lines may come in any order. */
struct kallsyms *kallsyms__read(FILE *symbols, FILE *modules);
void kallsyms__free(struct kallsyms *kallsyms);
DEFINE_AUTO(kallsyms__free, struct kallsyms)

/* Keeps the names compressed. Call it again to undo what look-ups have unpacked. */
void kallsyms__compress(struct kallsyms *kallsyms);
/* True if there were no addresses, as under kptr_restrict. */
bool kallsyms__is_hidden(const struct kallsyms *kallsyms);
/* Whether the address is in the kernel's own text, which never changes hands. */
bool kallsyms__is_core(const struct kallsyms *kallsyms, uint64_t address);
/* Whether it is in the functions that /proc/PID/stack leaves out, such as `schedule`. */
bool kallsyms__is_scheduler(const struct kallsyms *kallsyms, uint64_t address);
/* The strings live until the table is compressed or freed. */
struct kernel_symbol kallsyms__find(const struct kallsyms *kallsyms, uint64_t address);

/* Of a loaded module, or of the kernel for NULL. Its size is 0 if it is unknown. */
struct build_id kernel_build_id(const char *module);
