/* The command line of `truestack report`. */
#pragma once

#include "cli/input_options.h"
#include "output/report.h"

struct report_options {
	struct input_options input;
	struct keys keys;
	bool sorted, children, tasks, mmaps, stats, no_pager, help;
	bool said_no_children, shows_samples;
	struct tree_style tree;
	struct name_list symbols;
	const char *function, *source_dir; /* or NULL */
	double min_percent;
	uint32_t max_depth;
	const struct report_writer *writer;
	struct filter filter;
};

extern const char report_help[];

/* Zero, or EXIT_USAGE, reported. Release the options either way. */
int report_options__parse(struct report_options *options, int argc, char **argv);
void report_options__release(struct report_options *options);
