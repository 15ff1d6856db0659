/*
 * A kernel's symbols as the text of kallsyms. An ELF file is turned into the same text, so that one
 * parser settles aliases and bounds, and a function has one name wherever it was found.
 */
#pragma once

#include "base/vec.h"
#include "system/kallsyms.h"

/* Zeroed is empty; free with vec_free. The text is terminated. */
struct kallsyms_text {
	char *items;
	size_t count, capacity;
};

/* These append, and fail without a message. */
bool kallsyms_text__read(struct kallsyms_text *lines, int fd);
/* A vmlinux at the addresses that it was linked for; or, with `module`, a .ko loaded at `base`. */
bool kallsyms_text__from_elf(struct kallsyms_text *lines, int fd, const char *module,
			     uint64_t base);
/* The lines of one module, whose name is in brackets. */
void kallsyms_text__extract(struct kallsyms_text *lines, const struct kallsyms_text *from,
			    const char *module);
PRINTF_LIKE(2, 3) void kallsyms_text__print(struct kallsyms_text *lines, const char *format, ...);

/* Of a symbol of the kernel itself; 0 if there is none. */
uint64_t kallsyms_text__address(const struct kallsyms_text *lines, const char *name);
/* The pages from the first code symbol to the last. False if there is none. */
bool kallsyms_text__code_pages(const struct kallsyms_text *lines, uint64_t *start, uint64_t *end);
/* `module` is NULL for the kernel's own symbols. */
struct kallsyms *kallsyms_text__parse(const struct kallsyms_text *lines, const char *module);

static inline void kallsyms_text__release_auto(struct kallsyms_text *lines)
{
	vec_free(lines);
}
