/* From a sample's address, call chain, or registers and stack bytes, to stacks in the catalog. */
#pragma once

#include "perfdata/kernel.h"
#include "perfdata/life.h"
#include "perfdata/sample.h"

struct stacks;

/* The arguments must outlive it. */
struct stacks *stacks__new(struct perf_header *header, struct finder *finder,
			   struct catalog *catalog);
void stacks__free(struct stacks *stacks);

/* The kernel that a record of this mode and pid describes. */
struct recorded_kernel *stacks__kernel(struct stacks *stacks, unsigned int mode, int32_t pid);
/* Sets both stacks and `end`. `later` is a user call chain that came in its own record, or empty.
 */
void stacks__resolve(struct stacks *stacks, const struct perf_event_attr *attr,
		     const struct perf_sample *sample, struct cursor later,
		     const struct sampled_thread *thread, struct sample_event *out);
