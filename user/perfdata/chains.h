/* Names the user call chains that the kernel walked. */
#pragma once

#include "perfdata/life.h"
#include "pipeline/worker.h"

/* The caller sets the fields before `steps`, and zeroes the rest. */
struct chains {
	struct catalog *catalog;
	struct worker *worker;
	bool is_unwound; /* the chains are our own export's or the processor's, and skip nothing */
	struct chain_step *steps;
	size_t count, capacity;
};

/* `addresses` start with the innermost. Unless `exact`, the others are return addresses. */
uint32_t chains__stack(struct chains *chains, const struct sampled_thread *thread,
		       const uint64_t *addresses, size_t count, bool exact, enum stack_end *end);
void chains__release(struct chains *chains);
