/* The command line of `agent`. */
#pragma once

#include "cli/live_options.h"
#include "fleet/intervals.h"
#include "fleet/pusher.h"

struct agent_options {
	struct live_options live;
	const char *folder;
	char *metrics_path;
	struct interval_options intervals;
	struct uplink_options uplink; /* without a URL, nothing is pushed */
	struct push_options push;
	VEC(const char *) labels; /* as they were given */
	bool needs_push, has_max_age, help;
};

extern const char agent_help[];

/* Zero, or EXIT_USAGE, reported. Release the options either way. */
int agent_options__parse(struct agent_options *options, int argc, char **argv);
void agent_options__release(struct agent_options *options);
