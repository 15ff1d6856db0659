/* The noise test against the exact binomial, and its false alarms in seeded simulations. */
#include <math.h>

#include "profile/comparison.h"
#include "recording/random_stream.h"

#define FUNCTIONS 100
#define TRIALS 1000

static struct amount equal_samples(uint64_t count, double weight)
{
	return (struct amount){ count, count * weight, count * weight * weight };
}

/* Twice the chance of `after` or more heads in `all` tosses. */
static double exact_p_value(int after, int all, double chance)
{
	double tail = 0;

	for (int k = after; k <= all; k++)
		tail += exp(lgamma(all + 1) - lgamma(k + 1) - lgamma(all - k + 1) +
			    k * log(chance) + (all - k) * log(1 - chance));
	return 2 * tail;
}

static void p_values_are_close_to_the_exact_ones(void **state)
{
	/* Samples before, samples after, and how many times as often AFTER was sampled. */
	static const int cases[][3] = { { 0, 12, 1 },	   { 3, 20, 1 },    { 100, 150, 1 },
					{ 5000, 5400, 1 }, { 10, 300, 10 }, { 200, 2700, 10 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		double rate = cases[i][2];
		struct gauge gauge = { { rate, 1 }, { 1, 1 } };
		struct amount tallies[] = { equal_samples(cases[i][0], rate),
					    equal_samples(cases[i][1], 1) };
		double exact =
			exact_p_value(cases[i][1], cases[i][0] + cases[i][1], rate / (rate + 1));
		double ratio = noise__p_value(&gauge, tallies) / exact;

		if (ratio < 0.8 || ratio > 1.3)
			fail_msg("case %zu: %g times the exact %g", i, ratio, exact);
	}
}

struct scenario {
	const char *name, *event;
	double samples[SIDE_COUNT]; /* expected */
	enum normalize normalize;
	double spread; /* of the logarithm of a sample's weight */
	double growth; /* of the third function, which has 6.4% of the time */
};

static double uniform(uint64_t *seed)
{
	return ((double)random_next(seed) + 0.5) / 0x1p31;
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));

	return radius * cos(2 * M_PI * uniform(seed));
}

static struct amount draw(uint64_t *seed, double expected, double unit, double spread)
{
	struct amount tally = { 0 };

	while ((expected += log(uniform(seed))) > 0)
		amount__add(&tally,
			    equal_samples(1, spread ? unit * exp(spread * normal(seed)) : unit));
	return tally;
}

/* The functions' shares fall as 1, 1/2, 1/3 and so on. */
static void fill(struct compared_event *event, const struct scenario *scenario, uint64_t *seed)
{
	const double harmonic_sum = 5.187;

	for (size_t id = 1; id <= FUNCTIONS; id++) {
		struct change_row row = { "", "", "", "" };

		for (int side = 0; side < SIDE_COUNT; side++) {
			double samples = scenario->samples[side];
			double growth = side == AFTER && id == 3 ? scenario->growth : 0;

			row.change.tallies[side] =
				draw(seed, samples * (1 + growth) / (double)id / harmonic_sum,
				     scenario->normalize ? 1e6 : 1e9 / samples, scenario->spread);
			amount__add(&event->total.tallies[side], row.change.tallies[side]);
		}
		vec_push(&event->rows, row);
	}
}

/* In how many trials anything at all was marked. */
static int count_alarms(const struct scenario *scenario)
{
	struct compared_event event = { counter__named(scenario->event) };
	struct comparison comparison = {
		.options = { { { KEY_SYM }, 1 }, .normalize = scenario->normalize, 0.99, 0 },
		.recordings = { { .duration_ns = scenario->samples[BEFORE] },
				{ .duration_ns = scenario->samples[AFTER] } },
		.events = { &event, 1 },
	};
	uint64_t seed = 2026;
	int alarms = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		event.total = (struct change){ 0 };
		fill(&event, scenario, &seed);
		assert_int_equal(comparison__judge(&comparison), 0);
		alarms += event.total.verdict != VERDICT_NOISE ||
			  event.rows.items[0].change.verdict != VERDICT_NOISE;
		vec_free(&event.rows);
	}
	print_message("%s: marked in %d of %d\n", scenario->name, alarms, TRIALS);
	return alarms;
}

static void equal_programs_are_marked_at_most_once_in_a_hundred(void **state)
{
	static const struct scenario scenarios[] = {
		{ "equal rates", "cpu-clock", { 2000, 2000 } },
		{ "few samples", "cpu-clock", { 100, 100 } },
		{ "ten times the rate", "cpu-clock", { 300, 3000 } },
		{ "ten times as long", "cpu-clock", { 3000, 300 }, NORMALIZE_DURATION },
		{ "by share", "cpu-clock", { 500, 2000 }, NORMALIZE_SHARE },
		{ "varying periods", "cycles", { 1000, 1000 }, .spread = 0.5 },
		{ "waits of all sizes", OFF_CPU_COUNTER, { 1000, 1000 }, .spread = 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		assert_in_range(count_alarms(&scenarios[i]), 0, TRIALS / 100);
}

static void a_real_change_is_found(void **state)
{
	const struct scenario doubled = { "doubled", "cpu-clock", { 2000, 2000 }, .growth = 1 };

	assert_in_range(count_alarms(&doubled), TRIALS * 98 / 100, TRIALS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(p_values_are_close_to_the_exact_ones),
		cmocka_unit_test(equal_programs_are_marked_at_most_once_in_a_hundred),
		cmocka_unit_test(a_real_change_is_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
