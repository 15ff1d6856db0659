/* How pprof and OTLP sort samples, and what they call their values. */
#pragma once

#include "profile/profile.h"

/* A part of a profile ends once it has reached either. */
struct part_limits {
	size_t plain_size, stacks;
};

struct sample_types {
	char weight[256]; /* `cpu`, `page_faults`, `inuse_space` */
	const char *unit; /* of that */
	char count[272]; /* `samples`, `inuse_objects`; "" where their number says nothing */
};

/* Only the main counter is called `samples`, and `cpu` if it is a clock. */
struct sample_types sample_types__of(const struct counter *counter, bool is_main);
/* Whether it is the source's first clock. A server would add a second one's time to it. */
bool is_cpu_time(const struct profile *profile, uint32_t counter);
/* Profile stores take only identifiers. In place, `page-faults` becomes `page_faults`. */
void make_identifier(char *name);
/* All entries, with those of the same labels together. The caller frees the list. */
uint32_t *entries_by_labels(const struct profile *profile);
