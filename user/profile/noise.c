#include "profile/noise.h"

#include <math.h>

#define MIN_TESTABLE_SAMPLES 5
/* No two runs are scheduled alike, so a wait that was timed counts as samples of this length. */
#define EXACT_SAMPLE_NS 1e6

struct tally tally__of_sample(double weight, bool exact)
{
	return (struct tally){ 1, weight,
			       weight * (exact ? fmin(weight, EXACT_SAMPLE_NS) : weight) };
}

bool noise__is_testable(const struct tally tallies[SIDE_COUNT])
{
	struct tally both = tallies[BEFORE];

	tally__add(&both, tallies[AFTER]);
	return both.samples >= MIN_TESTABLE_SAMPLES ||
	       both.sum * both.sum > MIN_TESTABLE_SAMPLES * both.squares;
}

static double deviance(double seen, double expected)
{
	return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

double noise__p_value(const struct gauge *gauge, const struct tally tallies[SIDE_COUNT])
{
	double counts[SIDE_COUNT], rates[SIDE_COUNT], squares = 0;

	if (!noise__is_testable(tallies))
		return 1;
	for (int side = 0; side < SIDE_COUNT; side++) {
		double unit = gauge->unit[side];

		counts[side] = tallies[side].sum / unit;
		squares += tallies[side].squares / (unit * unit);
		rates[side] = 1 / (unit * gauge->scale[side]);
	}
	double dispersion = squares / (counts[BEFORE] + counts[AFTER]);
	double all = (counts[BEFORE] + counts[AFTER]) / dispersion;
	double seen = counts[AFTER] / dispersion;
	double expected = all * rates[AFTER] / (rates[BEFORE] + rates[AFTER]);

	if (!(fabs(seen - expected) > 0.5))
		return 1;
	seen += seen < expected ? 0.5 : -0.5;
	double ratio = deviance(seen, expected) + deviance(all - seen, all - expected);

	return erfc(sqrt(fmax(ratio, 0) / 2));
}
