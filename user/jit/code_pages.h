/* Copies of the pages of a process's code, for the unwinder. */
#pragma once

#include "base/cursor.h"
#include "base/u64map.h"

#define CODE_PAGE_SIZE 4096
#define CODE_PAGE_MARGIN 16 /* on each side, so that any instruction in the page is whole */

struct code_page {
	uint64_t start; /* of the bytes */
	uint32_t size; /* 0 if the page could not be read */
	uint64_t hash; /* of the bytes */
	uint64_t read_ns, tried_ns;
	uint8_t bytes[CODE_PAGE_SIZE + 2 * CODE_PAGE_MARGIN];
};

/* Zeroed is empty. */
struct code_pages {
	struct u64map by_number;
};

/* Whether the address's page has not been tried since this time. */
bool code_pages__is_older(const struct code_pages *pages, uint64_t address, uint64_t time_ns);
/* From /proc/PID/mem, which may block. A page that can no longer be read keeps its last copy. */
void code_pages__read(struct code_pages *pages, int mem_fd, uint64_t address);
/* The copy, if it was made within a second of this time; else NULL. Valid until the next read. */
const struct code_page *code_pages__find(const struct code_pages *pages, uint64_t address,
					 uint64_t time_ns);
size_t code_pages__memory(const struct code_pages *pages);
void code_pages__clear(struct code_pages *pages);

#define CODE_PAGE_MAX_AGE_NS NS_PER_SEC
