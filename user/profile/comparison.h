/* Two recordings side by side, matched by name. */
#pragma once

#include "event/source.h"
#include "profile/keys.h"
#include "profile/noise.h"
#include "profile/profile.h"
#include "profile/stats.h"

/* What AFTER is scaled to have in common with BEFORE. */
enum normalize {
	NORMALIZE_NONE,
	NORMALIZE_DURATION,
	NORMALIZE_SHARE, /* the total */
	NORMALIZE_COUNT
};

struct comparison_options {
	struct keys keys; /* any of comm, cgroup, dso and sym */
	bool children, with_trees;
	enum normalize normalize;
	double confidence; /* the chance, below 1, that noise alone marks nothing at all */
	double threshold; /* growth that fails, as a share of BEFORE's total; negative for none */
};

enum verdict {
	VERDICT_SLOWER,
	VERDICT_FASTER,
	VERDICT_NOISE,
};

struct change {
	struct amount tallies[SIDE_COUNT];
	double amounts[SIDE_COUNT]; /* scaled */
	double p_value;
	enum verdict verdict;
	bool fails; /* it is slower by more than the threshold */
};

/* A text is "" unless its key was asked for, but a function's object is given in any case. */
struct change_row {
	const char *comm, *cgroup, *dso, *sym;
	struct change change;
};

struct compared_event {
	struct counter counter;
	uint32_t index; /* of that counter in the profile */
	struct gauge gauge;
	double risk; /* its share of the chance of a false alarm */
	struct change total;
	VEC(struct change_row) rows; /* by verdict, then the largest change first */
};

/* The caller fills in all but the counts. */
struct compared_recording {
	const char *path;
	const struct source_info *info;
	const struct read_outcome *outcome;
	uint64_t duration_ns; /* 0 if unknown */
	uint64_t unfiltered_samples; /* waits apart */
	struct stats_counts counts;
};

struct comparison {
	struct comparison_options options;
	struct compared_recording recordings[SIDE_COUNT];
	struct profile *profile; /* of both; a sample's group is its side */
	struct u64map objects; /* see comparison_rows.c */
	VEC(struct compared_event) events;
	VEC(char *) warnings; /* see comparison__warn */
	bool fails;
};

static inline double change__delta(const struct change *change)
{
	return change->amounts[AFTER] - change->amounts[BEFORE];
}

const char *verdict__name(enum verdict verdict);
const char *normalize__name(enum normalize normalize);
const char *change_row__text(const struct change_row *row, enum key key);

/* The keys to show: a function is shown with its object, even if that is not matched. */
struct keys comparison__columns(const struct comparison *comparison);

/* Logs what the result leaves out or makes up for, and keeps it for those who read it later. */
PRINTF_LIKE(2, 3) void comparison__warn(struct comparison *comparison, const char *format, ...);

/* Call once the events have their rows. Reports its failures. */
int comparison__judge(struct comparison *comparison);
void change__judge(struct change *change, const struct gauge *gauge, double p_limit);
/* Samples that were due for each one that was kept, or 1 if hardly any were lost. */
double compared_recording__loss_factor(const struct compared_recording *recording);
