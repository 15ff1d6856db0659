#include "profile/units.h"

/* No two runs are scheduled alike, so a wait that was timed varies as samples of this length. */
#define EXACT_SAMPLE_NS NS_PER_MS

struct amount amount__of_sample(const struct sample_event *sample)
{
	uint64_t weight = sample->period ?: 1;
	uint64_t grain = sample->exact ? min_u64(weight, EXACT_SAMPLE_NS) : weight;

	return (struct amount){ 1, weight, (double)weight * (double)grain, sample->count };
}

struct unit unit__of(const struct counter_total *total)
{
	if (total->counter.weighing == WEIGH_TICKS || !total->has_periods)
		return (struct unit){ "sample", total->amount.samples, total->amount.period ?: 1 };
	return (struct unit){ total->counter.unit, 1, 1 };
}

uint64_t unit__convert(const struct unit *unit, uint64_t weight)
{
	return ((unsigned __int128)weight * unit->count + unit->weight / 2) / unit->weight;
}

uint64_t unit__convert_next(struct unit *unit, uint64_t weight)
{
	uint64_t before = unit__convert(unit, unit->converted);

	unit->converted += weight;
	return unit__convert(unit, unit->converted) - before;
}

struct duration_text duration_text(double ns)
{
	static const struct {
		double from_ns, ns;
		const char *name;
	} units[] = { { 0, 1e3, "us" },
		      { 999.5e3, 1e6, "ms" },
		      { 999.5e6, 1e9, "s" },
		      { 999.5e9, 60e9, "min" },
		      { 36000e9, 3600e9, "h" } };
	struct duration_text out = { "0" };
	size_t unit = 0;

	while (unit + 1 < ARRAY_SIZE(units) && ns >= units[unit + 1].from_ns)
		unit++;
	double value = ns / units[unit].ns;

	if (ns > 0)
		snprintf(out.text, sizeof(out.text), "%.*f %s", (value < 99.95) + (value < 9.995),
			 value, units[unit].name);
	return out;
}
