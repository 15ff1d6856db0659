#include "event/event.h"

struct counter source_info__counter(const struct source_info *info, uint32_t counter)
{
	return counter__named(counter < info->counter_count ? info->counters[counter] : "");
}

uint64_t source_info__counters(const struct source_info *info, enum counter_role role)
{
	uint64_t counters = 0;

	for (uint32_t i = 0; i < info->counter_count; i++)
		counters |= (uint64_t)(source_info__counter(info, i).role == role) << i;
	return counters;
}

uint64_t source_info__extra_counters(const struct source_info *info)
{
	return source_info__counters(info, COUNTER_WALL) |
	       source_info__counters(info, COUNTER_WAKER);
}

const char *event_type__name(enum event_type type)
{
	static const char *const names[EVENT_TYPE_COUNT] = {
		[EVENT_FORK] = "FORK",	 [EVENT_EXEC] = "EXEC",	    [EVENT_COMM] = "COMM",
		[EVENT_MMAP] = "MMAP",	 [EVENT_MUNMAP] = "MUNMAP", [EVENT_EXIT] = "EXIT",
		[EVENT_LOST] = "LOST",	 [EVENT_SAMPLE] = "SAMPLE", [EVENT_CMDLINE] = "CMDLINE",
		[EVENT_STALE] = "STALE", [EVENT_SYNCED] = "SYNCED", [EVENT_IDLE] = "IDLE",
	};

	return names[type];
}

const char *loss__name(enum loss loss)
{
	static const char *const names[LOSS_COUNT] = {
		[LOSS_EVENTS] = "events_ring_full",
		[LOSS_EVENTS_SKIPPED] = "events_skipped",
		[LOSS_SAMPLES_RING_FULL] = "samples_ring_full",
		[LOSS_SAMPLES_RING_BUSY] = "samples_ring_busy",
		[LOSS_EVENTS_UNSURE] = "events_unsure",
		[LOSS_TICKS_MISSED] = "ticks_missed",
		[LOSS_PROBED_LATE] = "probed_late",
		[LOSS_WAITS] = "waits_lost",
		[LOSS_SAMPLES_UNWRITTEN] = "samples_unwritten",
	};

	return names[loss];
}
