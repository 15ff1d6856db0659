#include "profile/units.h"

#include <string.h>

bool counter_is_cpu_time(const char *name)
{
	return !strncmp(name, "cpu-clock", strlen("cpu-clock")) ||
	       !strncmp(name, "task-clock", strlen("task-clock"));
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
