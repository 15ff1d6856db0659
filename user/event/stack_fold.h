/*
 * A value for each stack that follows from its callers' value and its own frame. Only the values
 * of a few stacks are kept, because deep stacks can have far more frames than there are samples.
 */
#pragma once

#include "base/u64map.h"
#include "base/vec.h"
#include "event/catalog.h"

/* Zero all but `step`. No stack but the empty one may have the value 0. */
struct stack_fold {
	/* It may add to the catalog, and may be called again for the same stack. */
	uint64_t (*step)(struct stack_fold *fold, uint64_t callers_value, uint32_t stack);
	uint64_t generation;
	struct u64map known;
	VEC(uint32_t) path;
};

/* `base` is the empty stack's value. The catalog may have been reset since the last call. */
uint64_t stack_fold__value_from(struct stack_fold *fold, const struct catalog *catalog,
				uint32_t base, uint32_t stack);

static inline uint64_t stack_fold__value(struct stack_fold *fold, const struct catalog *catalog,
					 uint32_t stack)
{
	return stack_fold__value_from(fold, catalog, 0, stack);
}

void stack_fold__release(struct stack_fold *fold);
