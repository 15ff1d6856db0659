#include "profile/noise.h"

#include <math.h>

#define MIN_TESTABLE_SAMPLES 5

bool noise__is_testable(const struct amount tallies[SIDE_COUNT])
{
	struct amount both = tallies[BEFORE];

	amount__add(&both, tallies[AFTER]);
	return both.samples >= MIN_TESTABLE_SAMPLES ||
	       (double)both.period * (double)both.period > MIN_TESTABLE_SAMPLES * both.variance;
}

static double deviance(double seen, double expected)
{
	return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

double noise__p_value(const struct gauge *gauge, const struct amount tallies[SIDE_COUNT])
{
	double counts[SIDE_COUNT], rates[SIDE_COUNT], squares = 0;

	if (!noise__is_testable(tallies))
		return 1;
	for (int side = 0; side < SIDE_COUNT; side++) {
		double unit = gauge->unit[side];

		counts[side] = (double)tallies[side].period / unit;
		squares += tallies[side].variance / (unit * unit);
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
