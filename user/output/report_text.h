/* The parts of the text report, and what they share. */
#pragma once

#include "output/report.h"

/* What was recorded, and what was lost. */
void report_text_header(struct screen *screen, const struct overview *overview);
/* The objects that lack source lines, if the view looked for any. */
void report_text_lineless(struct screen *screen, const struct overview *overview);
/* A line with the counter's name and total, unless the header already says as much. */
void report_text_event(struct screen *screen, const struct counter_total *all, bool among_others);
/* Seven cells, coloured by size. */
void report_text_percent(struct screen *screen, struct amount part, struct amount all);
PRINTF_LIKE(2, 3) void report_text_heading(struct screen *screen, const char *format, ...);

/* A number of samples, or for spans a time such as `12.5 ms`. */
struct amount_text {
	char text[32];
};
struct amount_text format_amount(struct amount amount, const struct counter *counter);
struct amount_text format_blocked(uint64_t ns);

/* Whether a table of this counter gets a column of samples beside its amounts. */
bool report_text_adds_samples(const struct overview *overview, const struct counter_total *all);
/* In place of a table that has no rows. */
void report_text_why_empty(struct screen *screen, const struct overview *overview);

/* A tree of calls, with a line for each node. */
struct branches {
	/* Puts the figures that begin a node's line, and gives its name, which the caller frees. */
	char *(*begin_node)(struct branches *branches, uint32_t node);
	struct screen *screen;
	const struct call_tree *tree;
	int figures_width;
};
/* All but the root. An object is named where it changes. */
void report_text_branches(struct branches *branches, const char *root_dso);
/* Ends a line with one node. `dso` may be empty. */
void report_text_branch(struct screen *screen, const char *prefix, const char *sym,
			const char *dso);

/* The overview's rows of waits or hits for this counter. */
void report_text_waits(struct screen *screen, const struct overview *overview,
		       const struct counter_total *all);
void report_text_wakers(struct screen *screen, const struct wait_rows *rows);

void report_text_rows(struct screen *screen, const struct overview *overview,
		      const struct rows *rows);
void report_text_function(struct screen *screen, const struct overview *overview,
			  const struct function_view *view);
void report_text_tree(struct screen *screen, const struct overview *overview,
		      const struct program_tree *view);
void report_text_tasks(struct screen *screen, const struct overview *overview,
		       const struct task_list *tasks, bool with_mappings);
void report_text_stats(struct screen *screen, const struct overview *overview);
