/* The sampler's arithmetic, fed with what only hardware counters or a throttled clock would give.
 */
#include "base/hash.h"
#include "capture/clock_rate.h"
#include "check.h"
#include "tick_rules.h"

static void a_throttled_clock_owes_the_ticks_of_its_pause(void **state)
{
	struct wire_ticks ticks = { 0 };

	assert_int_equal(clock_ticks_missed(&ticks, 5000, 1000), 0);
	assert_int_equal(clock_ticks_missed(&ticks, 6100, 1000), 0);
	assert_int_equal(clock_ticks_missed(&ticks, 7000, 1000), 0);
	assert_int_equal(clock_ticks_missed(&ticks, 11000, 1000), 3);
	/* A restart may cut off up to one old period. */
	assert_int_equal(clock_ticks_missed(&ticks, 12900, 980), 0);
}

static void a_counter_with_changing_periods_misses_only_what_was_dropped(void **state)
{
	for (uint64_t every = 0; every <= 50; every += 50) {
		struct wire_ticks ticks = { 0 };
		uint64_t count = 0, missed = 0, dropped = 0, random = 1;

		for (uint64_t i = 1; i <= 10010; i++) {
			uint64_t period = 100000 + (random = hash_u64(random + i)) % 5000;

			count += period;
			if (every && i % every == 0)
				dropped++;
			else
				missed += counter_ticks_missed(&ticks, count, period);
		}
		assert_in_range(missed, dropped - dropped / 50, dropped + dropped / 50);
	}
}

static void time_off_the_hardware_is_counted_once(void **state)
{
	struct wire_ticks ticks = { 0 };

	assert_int_equal(unscheduled_ticks(&ticks, 2500, 1000), 2);
	assert_int_equal(unscheduled_ticks(&ticks, 2900, 1000), 0);
	assert_int_equal(unscheduled_ticks(&ticks, 3000, 1000), 1);
}

static void an_nmi_during_kernel_entry_is_recognised(void **state)
{
	const uint64_t saved = 0xffffc90000013f58, size = 168;

	assert_true(is_entering_kernel(0x7ffc00001000, saved, size));
	assert_true(is_entering_kernel(0xfffffe0000002fd8, saved, size));
	assert_true(is_entering_kernel(saved + size, saved, size));
	assert_true(is_entering_kernel(saved + 8, saved, size));
	assert_false(is_entering_kernel(saved, saved, size));
	assert_false(is_entering_kernel(saved - 512, saved, size));
}

static void copies_in_nmi_are_bounded_on_average(void **state)
{
	uint32_t allowance = NMI_COPY_SAVINGS;
	uint64_t copied = 0;

	for (int i = 0; i < 128; i++) {
		copied += allowance;
		allowance = nmi_copy_allowance(allowance, allowance);
	}
	assert_in_range(copied, 128 * NMI_COPY_MEAN, 128 * NMI_COPY_MEAN + NMI_COPY_SAVINGS);
	for (int i = 0; i < 128; i++)
		allowance = nmi_copy_allowance(allowance, 1024);
	assert_int_equal(allowance, NMI_COPY_SAVINGS);
}

static void the_clock_keeps_its_mean_rate_and_meets_every_phase(void **state)
{
	for (uint32_t hz = 19; hz < 20000; hz = hz * 3 + 1) {
		struct clock_rate rate = { hz, hz };
		uint64_t now_ns = 0, rhythm_ns = NS_PER_SEC / hz, by_phase[10] = { 0 };

		for (int i = 0; i < 20000; i++) {
			clock_rate__vary(&rate, now_ns);
			now_ns += rate.period_ns;
			by_phase[now_ns % rhythm_ns * 10 / rhythm_ns]++;
		}
		assert_in_range(now_ns / rhythm_ns, 19990, 20010);
		for (int phase = 0; phase < 10; phase++)
			assert_in_range(by_phase[phase], 1700, 2300);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_throttled_clock_owes_the_ticks_of_its_pause),
		cmocka_unit_test(a_counter_with_changing_periods_misses_only_what_was_dropped),
		cmocka_unit_test(time_off_the_hardware_is_counted_once),
		cmocka_unit_test(an_nmi_during_kernel_entry_is_recognised),
		cmocka_unit_test(copies_in_nmi_are_bounded_on_average),
		cmocka_unit_test(the_clock_keeps_its_mean_rate_and_meets_every_phase),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
