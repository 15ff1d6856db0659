/* Adds a profile up by rows that the caller defines. A sample counts once in each row. */
#pragma once

#include "profile/profile.h"

struct sum {
	struct amount self; /* of the samples whose innermost frame is in the row */
	struct amount total; /* of those that have any frame in it */
};

/* Embed this, set the fields before `rows`, and zero the rest. */
struct sums {
	/* The row, from 1, of the stack's innermost frame in a sample with these labels; or 0. */
	uint32_t (*row_of)(struct sums *sums, uint32_t labels, uint32_t stack);
	bool ignores_labels; /* row_of does, which saves time */
	bool with_totals;
	const struct amount *amounts; /* by entry, in place of the profile's; or NULL */
	VEC(struct sum) rows; /* up to the last that has samples. The caller frees it */
};

void sums__add_up(struct sums *sums, const struct profile *profile);
