#include "output/event_list.h"

char *spell_events(const struct source_info *info)
{
	uint64_t extras = source_info__extra_counters(info), rated = 0;
	char *text = xstrdup("");

	for (uint32_t i = 0; i < info->counter_count; i++)
		rated |= (uint64_t)(info->frequency_hz && !source_info__counter(info, i).json_key)
			 << i;
	/* The rate is said once, after all those to which it applies. */
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < info->counter_count; i++) {
			if (extras >> i & 1 || (int)(rated >> i & 1) == pass)
				continue;
			AUTO(free) char *before = text;
			AUTO(free)
			char *rate =
				rated >> i == 1 ? xasprintf(" at %u Hz", info->frequency_hz) : NULL;

			text = xasprintf("%s%s%s%s", before, *before ? ", " : "", info->counters[i],
					 rate ?: "");
		}
	}
	return text;
}
