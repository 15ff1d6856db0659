#include "profile/comparison.h"

#include <errno.h>
#include <stdarg.h>
#include <math.h>

#include "base/log.h"

#define NEGLIGIBLE_LOSS 0.01

const char *verdict__name(enum verdict verdict)
{
	static const char *const names[] = { "slower", "faster", "noise" };

	return names[verdict];
}

const char *normalize__name(enum normalize normalize)
{
	static const char *const names[NORMALIZE_COUNT] = { "none", "duration", "share" };

	return names[normalize];
}

const char *change_row__text(const struct change_row *row, enum key key)
{
	if (key == KEY_COMM || key == KEY_CGROUP)
		return key == KEY_COMM ? row->comm : row->cgroup;
	return key == KEY_DSO ? row->dso : row->sym;
}

struct keys comparison__columns(const struct comparison *comparison)
{
	const struct keys *keys = &comparison->options.keys;
	struct keys columns = { 0 };

	for (size_t i = 0; i < keys->count; i++) {
		if (keys->items[i] == KEY_SYM && !keys__has(keys, KEY_DSO))
			columns.items[columns.count++] = KEY_DSO;
		columns.items[columns.count++] = keys->items[i];
	}
	return columns;
}

double compared_recording__loss_factor(const struct compared_recording *recording)
{
	const struct stats_counts *counts = &recording->counts;
	double kept = (double)(recording->unfiltered_samples + counts->idle_samples);
	double lost = (double)(stats_counts__lost_samples(counts) - counts->losses[LOSS_WAITS] +
			       counts->losses[LOSS_TICKS_MISSED]);

	return kept && lost > NEGLIGIBLE_LOSS * kept ? 1 + lost / kept : 1;
}

static struct gauge gauge_of(const struct comparison *comparison,
			     const struct compared_event *event)
{
	const struct compared_recording *recordings = comparison->recordings;
	const struct amount *totals = event->total.tallies;
	struct gauge gauge = { { 1, 1 }, { 1, 1 } };

	/* Waits have no sampling period: their weights vary alike on both sides. */
	for (int side = 0; event->counter.weighing != WEIGH_SPANS && side < SIDE_COUNT; side++) {
		gauge.unit[side] = (double)totals[side].period / (double)totals[side].samples;
		gauge.scale[side] = compared_recording__loss_factor(&recordings[side]);
	}
	if (comparison->options.normalize == NORMALIZE_SHARE)
		gauge.scale[AFTER] = gauge.scale[BEFORE] * (double)totals[BEFORE].period /
				     (double)totals[AFTER].period;
	if (comparison->options.normalize == NORMALIZE_DURATION)
		gauge.scale[AFTER] *= (double)recordings[BEFORE].duration_ns /
				      (double)recordings[AFTER].duration_ns;
	return gauge;
}

void change__judge(struct change *change, const struct gauge *gauge, double p_limit)
{
	for (int side = 0; side < SIDE_COUNT; side++)
		change->amounts[side] =
			round((double)change->tallies[side].period * gauge->scale[side]);
	change->p_value = noise__p_value(gauge, change->tallies);
	if (change->p_value >= p_limit)
		change->verdict = VERDICT_NOISE;
	else
		change->verdict = change__delta(change) > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

static int compare_rows(const void *left, const void *right)
{
	const struct change_row *a = left, *b = right;
	double size_a = fabs(change__delta(&a->change)), size_b = fabs(change__delta(&b->change));

	return compare_u64(a->change.verdict, b->change.verdict)
		       ?: (size_a < size_b) - (size_a > size_b)
		       ?: strcmp(a->sym, b->sym)
		       ?: strcmp(a->dso, b->dso)
		       ?: strcmp(a->comm, b->comm) ?: strcmp(a->cgroup, b->cgroup);
}

static void apply_threshold(struct comparison *comparison, const struct compared_event *event,
			    struct change *change)
{
	double threshold = comparison->options.threshold;

	change->fails = threshold >= 0 && change->verdict == VERDICT_SLOWER &&
			change__delta(change) > threshold * event->total.amounts[BEFORE];
	comparison->fails |= change->fails;
}

/*
 * The chance of a false alarm is shared out, as in Bonferroni's correction: evenly among the
 * events, then half to the total and half evenly among the rows.
 */
static void judge_event(struct comparison *comparison, struct compared_event *event)
{
	double risk = (1 - comparison->options.confidence) / (double)comparison->events.count;
	size_t tested_rows = 0;

	vec_for_each(row, &event->rows)
		tested_rows += noise__is_testable(row->change.tallies);
	event->gauge = gauge_of(comparison, event);
	event->risk = risk;
	change__judge(&event->total, &event->gauge, risk / 2);
	apply_threshold(comparison, event, &event->total);
	vec_for_each(row, &event->rows) {
		change__judge(&row->change, &event->gauge, risk / 2 / (double)(tested_rows ?: 1));
		apply_threshold(comparison, event, &row->change);
	}
	vec_sort(&event->rows, compare_rows);
}

void comparison__warn(struct comparison *comparison, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	log_warning("%s", text);
	vec_push(&comparison->warnings, text);
}

/* Without samples on one side there is no rate to compare by. */
static bool has_both_sides(struct comparison *comparison, const struct compared_event *event)
{
	const struct amount *totals = event->total.tallies;
	enum side side = totals[BEFORE].samples ? AFTER : BEFORE;

	if (!totals[side].samples && totals[!side].samples)
		comparison__warn(comparison, "%s has no samples of %s to compare",
				 comparison->recordings[side].path, event->counter.name);
	return totals[side].samples;
}

int comparison__judge(struct comparison *comparison)
{
	size_t kept = 0;

	vec_for_each(event, &comparison->events) {
		if (has_both_sides(comparison, event))
			comparison->events.items[kept++] = *event;
		else
			vec_free(&event->rows);
	}
	comparison->events.count = kept;
	if (!kept)
		return log_fail(
			-ENODATA,
			"there is nothing to compare: both recordings need samples that pass the filters");
	for (int side = 0; side < SIDE_COUNT; side++)
		if (comparison->options.normalize == NORMALIZE_DURATION &&
		    !comparison->recordings[side].duration_ns)
			return log_fail(-ENODATA,
					"%s does not tell its duration; use --normalize share",
					comparison->recordings[side].path);
	vec_for_each(event, &comparison->events)
		judge_event(comparison, event);
	return 0;
}
