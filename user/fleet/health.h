/* The agent's account of itself, in the text format of Prometheus. */
#pragma once

#include "fleet/intervals.h"
#include "fleet/pusher.h"
#include "profile/stats.h"

struct health {
	const struct stats_counts *stats;
	const struct interval_counts *intervals;
	const struct push_counts *push; /* NULL without a server */
	uint64_t recovered;
	uint64_t start_realtime_ns;
};

/* Replaces the file in one step. Zero or a negative errno, without a message. */
int health__write(const struct health *health, const char *path);
