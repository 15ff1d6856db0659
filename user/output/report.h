/* The views of `truestack report`. Each format has a writer with all of them. */
#pragma once

#include "event/source.h"
#include "output/screen.h"
#include "profile/function_view.h"
#include "profile/program_tree.h"
#include "profile/rows.h"
#include "profile/stats.h"
#include "profile/task_list.h"
#include "profile/wait_table.h"

/* What every view may say about the recording as a whole. */
struct overview {
	const struct source_info *info;
	const struct read_outcome *outcome;
	const struct stats_counts *counts, *waits; /* of the samples that passed the filter */
	uint64_t filtered_out, waits_filtered_out;
	const struct blind_spots *spots; /* of this view; NULL if it looks for none */
	const uint64_t *lost; /* samples, by counter */
	const struct wait_rows *wait_rows; /* of this view, or of a function its wakers; or NULL */
	uint64_t counters; /* a bit for each that passes the filter */
	bool shows_samples; /* also beside a time, a size or a number of hits */
	bool chooses_symbols;
};

/* Write errors are left in the stream. */
struct report_writer {
	void (*rows)(struct screen *screen, const struct overview *overview,
		     const struct rows *rows);
	void (*function)(struct screen *screen, const struct overview *overview,
			 const struct function_view *view);
	void (*tree)(struct screen *screen, const struct overview *overview,
		     const struct program_tree *view);
	void (*tasks)(struct screen *screen, const struct overview *overview,
		      const struct task_list *tasks, bool with_mappings);
	void (*stats)(struct screen *screen, const struct overview *overview);
};

extern const struct report_writer report_as_text, report_as_json;

/* 0 if the header, which holds the start, was damaged. */
static inline uint64_t overview__duration_ns(const struct overview *overview)
{
	uint64_t start_ns = overview->info->start_ns, end_ns = overview->outcome->end_ns;

	return start_ns && end_ns > start_ns ? end_ns - start_ns : 0;
}

/* Whether rows must say which event they count. They are sorted by it. */
static inline bool overview__has_several_events(const struct overview *overview,
						const struct rows *rows)
{
	return overview->info->counter_count > 1 ||
	       (rows->count && rows->items[rows->count - 1].labels.counter);
}

static inline bool overview__has_waits(const struct overview *overview)
{
	return source_info__counters(overview->info, COUNTER_BLOCKED);
}

static inline bool overview__has_queues(const struct overview *overview)
{
	return source_info__counters(overview->info, COUNTER_QUEUED);
}
