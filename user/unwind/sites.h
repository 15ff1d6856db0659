/*
 * Call sites that walks have passed. Nearly every frame but the innermost stands at one, with a
 * simple rule, so one entry here holds all that a walk needs of it, and the caller's name for it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SITE_BITS 14

struct call_site {
	uint64_t serial; /* 0 if the slot is free */
	uint32_t file_off;
	int32_t cfa_offset;
	int8_t saved[6]; /* in words from the CFA; 0 for a register that is unchanged */
	uint8_t saves : 6; /* a bit for each of those that is not 0 */
	uint8_t from_bp : 1; /* or else the CFA is counted from the stack pointer */
	uint8_t depth; /* how many words under the CFA are read */
	uint32_t label, label_scope; /* the caller's; both start as 0 */
};

/* Zeroed is empty. */
struct call_sites {
	struct call_site slots[1U << SITE_BITS];
};

/* The slot that a site would have. It may hold another. */
static inline struct call_site *call_sites__slot(struct call_sites *sites, uint64_t serial,
						 uint64_t file_off)
{
	return &sites->slots[(file_off + (serial << 24)) * 0x9e3779b97f4a7c15 >> (64 - SITE_BITS)];
}

static inline bool call_site__is(const struct call_site *site, uint64_t serial, uint64_t file_off)
{
	return site->serial == serial && site->file_off == file_off;
}
