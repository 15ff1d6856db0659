/* The unwind rule for a place in a file: from its runtime, its FDE or its instructions. */
#pragma once

#include "object/cfi.h"
#include "unwind/helper.h"

#define RULE_CACHE_BITS 15
/* What it costs to infer a rule from instructions. */
#define RULE_INFERENCE_COST (8 * KIB)

/* Zeroed is empty. */
struct rule_cache {
	struct cached_rule {
		uint64_t serial, key; /* `key` is 0 if the slot is free */
		struct frame_rule rule;
	} slots[1U << RULE_CACHE_BITS];
};

static inline uint64_t rule_cache__key(uint64_t offset, bool in_call)
{
	return offset << 2 | (uint64_t)in_call << 1 | 1;
}

/* The slot for a rule. It is made free if it holds another. */
struct cached_rule *rule_cache__slot(struct rule_cache *cache, uint64_t serial, uint64_t offset,
				     bool in_call);

/* For a row of inferred_row.h. */
struct frame_rule rules__from_inferred(const struct cfi_row *row, uint8_t word);
/* `file_off` and `in_call` are as in a struct rule_query. `helpers` may be NULL. */
struct frame_rule rules__derive(const struct unwind_helpers *helpers, const struct image *image,
				uint64_t file_off, bool in_call);
/* The same. `serial` is a number that no other image ever has. */
struct frame_rule rules__find(struct rule_cache *cache, uint64_t serial,
			      const struct unwind_helpers *helpers, const struct image *image,
			      uint64_t file_off, bool in_call);
/* The whole row. Its expressions live as long as the image. */
bool rules__cfi_row(const struct image *image, uint64_t file_off, struct cfi_row *row);
