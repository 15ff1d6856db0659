/*
 * A kernel's symbols as the text of kallsyms. An ELF file is turned into the same text, so that one
 * parser settles aliases and bounds, and a function has one name wherever it was found.
 */
#pragma once

#include "base/vec.h"
#include "system/kallsyms.h"

/* Zeroed is empty; free with vec_free. The text is terminated. */
struct listing {
	char *items;
	size_t count, capacity;
};

/* These append, and fail without a message. */
bool listing__read(struct listing *listing, int fd);
/* A vmlinux at the addresses that it was linked for; or, with `module`, a .ko loaded at `base`. */
bool listing__from_elf(struct listing *listing, int fd, const char *module, uint64_t base);
/* The lines of one module, whose name is in brackets. */
void listing__extract(struct listing *listing, const struct listing *from, const char *module);
PRINTF_LIKE(2, 3) void listing__print(struct listing *listing, const char *format, ...);

/* Of a symbol of the kernel itself; 0 if there is none. */
uint64_t listing__address(const struct listing *listing, const char *name);
/* The pages from the first code symbol to the last. False if there is none. */
bool listing__code_pages(const struct listing *listing, uint64_t *start, uint64_t *end);
/* `module` is NULL for the kernel's own listing. */
struct kallsyms *listing__parse(const struct listing *listing, const char *module);

static inline void listing__release_auto(struct listing *listing)
{
	vec_free(listing);
}
