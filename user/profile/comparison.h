/* Two recordings side by side, matched by name. */
#pragma once

#include "event/source.h"
#include "profile/keys.h"
#include "profile/noise.h"
#include "profile/stacktree.h"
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
	bool children;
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
	struct tally tallies[SIDE_COUNT];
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
	const char *name;
	bool is_time; /* amounts are nanoseconds; else they count the event */
	struct gauge gauge;
	struct change total;
	VEC(struct change_row) rows; /* by verdict, then the largest change first */
	/* If comm or cgroup is a key, the outermost calls are labels with them as name and object.
	 */
	struct stacktree tree;
	VEC(struct call_tallies) calls; /* by call, each with all that it called */
	VEC(uint32_t) objects; /* by routine: the text of the object that its code is in */
	double call_p_limit; /* for compared_event__call */
};

struct call_tallies {
	struct tally of[SIDE_COUNT];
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
	VEC(struct compared_event *) events;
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

/* Call once both recordings have been fed. Reports its failures. */
int comparison__judge(struct comparison *comparison);
/* The change in one call path, tested among all of them. */
struct change compared_event__call(const struct compared_event *event, uint32_t call);
/* Samples that were due for each one that was kept, or 1 if hardly any were lost. */
double compared_recording__loss_factor(const struct compared_recording *recording);
