#include "profile/units.h"

#include "event/event.h"

#include <string.h>

bool counter_is_cpu_time(const char *name)
{
	/* perf appends modifiers, as in `cpu-clock:ppp`. */
	return !strncmp(name, "cpu-clock", strlen("cpu-clock")) ||
	       !strncmp(name, "task-clock", strlen("task-clock"));
}

bool counter_is_count(const char *name)
{
	return !counter_is_cpu_time(name) && strcmp(name, OFF_CPU_COUNTER) != 0;
}

static const char *counted_thing(const char *counter)
{
	static const struct {
		const char *part, *thing;
	} things[] = { { "faults", "fault" },
		       { "cycles", "cycle" },
		       { "migrations", "migration" } };

	for (size_t i = 0; i < ARRAY_SIZE(things); i++)
		if (strstr(counter, things[i].part))
			return things[i].thing;
	return "event";
}

struct unit unit__of(const char *counter, struct amount all)
{
	if (counter_is_cpu_time(counter) || !all.period)
		return (struct unit){ "sample", all.samples, amount__weight(all) ?: 1, 0 };
	return (struct unit){ counter_is_count(counter) ? counted_thing(counter) : "nanosecond", 1,
			      1, 0 };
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
