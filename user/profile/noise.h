/*
 * Whether two sampled amounts differ by more than sampling alone would make them.
 *
 * Samples are taken as Poisson events. If the true amounts are equal, then given how many samples
 * the two recordings have between them, each falls in the second with a known chance, which the
 * sampling rates decide. That binomial is tested by its likelihood ratio, with a correction of half
 * a sample for continuity. Samples of unequal weight count as the number of equal ones that would
 * give the same variance.
 */
#pragma once

#include "profile/units.h"

enum side {
	BEFORE,
	AFTER,
	SIDE_COUNT
};

/* How the two recordings measure. All are positive. */
struct gauge {
	double unit[SIDE_COUNT]; /* the weight of a typical sample */
	double scale[SIDE_COUNT]; /* sums are compared after being multiplied by this */
};

/* Whether there are samples enough to test. Each test that is made makes the others stricter. */
bool noise__is_testable(const struct amount tallies[SIDE_COUNT]);
/* The chance of so large a difference, in either direction, between equal amounts. */
double noise__p_value(const struct gauge *gauge, const struct amount tallies[SIDE_COUNT]);
