#include "profile/comparison.h"

#include <errno.h>
#include <math.h>

#include "base/log.h"
#include "base/u64map.h"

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

static void add_tallies(struct tally *to, const struct call_tallies *more)
{
	for (int side = 0; side < SIDE_COUNT; side++)
		tally__add(&to[side], more->of[side]);
}

static struct change_row name_row(const struct compared_event *event, const struct keys *keys,
				  uint32_t label, uint32_t code)
{
	const struct stacktree *tree = &event->tree;
	struct routine labels = stacktree__routine(tree, label);

	return (struct change_row){
		.comm = stacktree__text(tree, labels.name),
		.cgroup = stacktree__text(tree, labels.object),
		.dso = stacktree__text(tree, code ? event->objects.items[code] : 0),
		.sym = stacktree__text(
			tree, keys__has(keys, KEY_SYM) ? stacktree__routine(tree, code).name : 0),
	};
}

/* Gives each call's row, from 1, or 0. */
static uint32_t *assign_rows(struct compared_event *event, const struct keys *keys)
{
	const struct stacktree *tree = &event->tree;
	bool by_code = keys__has(keys, KEY_SYM) || keys__has(keys, KEY_DSO);
	AUTO(free) uint32_t *labels = xcalloc(tree->calls.count, sizeof(*labels));
	uint32_t *rows = xcalloc(tree->calls.count, sizeof(*rows));
	struct u64map index = { 0 };

	for (uint32_t id = 1; id < tree->calls.count; id++) {
		struct call call = stacktree__call(tree, id);
		enum routine_kind kind = stacktree__routine(tree, call.routine).kind;
		uint32_t code = kind == ROUTINE_USER || kind == ROUTINE_KERNEL ? call.routine : 0;

		labels[id] = kind == ROUTINE_LABEL ? call.routine : labels[call.caller];
		if (by_code && !code)
			continue;
		uint64_t key = (uint64_t)labels[id] << 32 | code;

		if (!u64map__get(&index, key)) {
			vec_push(&event->rows, name_row(event, keys, labels[id], code));
			u64map__set(&index, key, event->rows.count);
		}
		rows[id] = u64map__get(&index, key);
	}
	u64map__clear(&index);
	return rows;
}

static void add_to_rows(struct compared_event *event, const uint32_t *rows)
{
	for (size_t id = 1; id < event->calls.count; id++)
		if (rows[id])
			add_tallies(event->rows.items[rows[id] - 1].change.tallies,
				    &event->calls.items[id]);
}

static void build_rows(struct compared_event *event, const struct comparison_options *options)
{
	AUTO(free) uint32_t *rows = assign_rows(event, &options->keys);
	size_t kept = 0;

	vec_extend(&event->calls, event->tree.calls.count);
	if (!options->children)
		add_to_rows(event, rows);
	for (size_t id = event->calls.count - 1; id; id--)
		add_tallies(event->calls.items[stacktree__call(&event->tree, id).caller].of,
			    &event->calls.items[id]);
	if (options->children) {
		stacktree__keep_outermost(&event->tree, rows, event->rows.count);
		add_to_rows(event, rows);
	}
	add_tallies(event->total.tallies, &event->calls.items[0]);
	vec_for_each(row, &event->rows)
		if (row->change.tallies[BEFORE].samples || row->change.tallies[AFTER].samples)
			event->rows.items[kept++] = *row;
	event->rows.count = kept;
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
	const struct tally *totals = event->total.tallies;
	struct gauge gauge = { { 1, 1 }, { 1, 1 } };

	/* Waits have no sampling period: their weights vary alike on both sides. */
	for (int side = 0; strcmp(event->name, OFF_CPU_COUNTER) && side < SIDE_COUNT; side++) {
		gauge.unit[side] = totals[side].sum / (double)totals[side].samples;
		gauge.scale[side] = compared_recording__loss_factor(&recordings[side]);
	}
	if (comparison->options.normalize == NORMALIZE_SHARE)
		gauge.scale[AFTER] = gauge.scale[BEFORE] * totals[BEFORE].sum / totals[AFTER].sum;
	if (comparison->options.normalize == NORMALIZE_DURATION)
		gauge.scale[AFTER] *= (double)recordings[BEFORE].duration_ns /
				      (double)recordings[AFTER].duration_ns;
	return gauge;
}

static void judge(struct change *change, const struct gauge *gauge, double p_limit)
{
	for (int side = 0; side < SIDE_COUNT; side++)
		change->amounts[side] = round(change->tallies[side].sum * gauge->scale[side]);
	change->p_value = noise__p_value(gauge, change->tallies);
	if (change->p_value >= p_limit)
		change->verdict = VERDICT_NOISE;
	else
		change->verdict = change__delta(change) > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

struct change compared_event__call(const struct compared_event *event, uint32_t call)
{
	struct change change = { 0 };

	add_tallies(change.tallies, &event->calls.items[call]);
	judge(&change, &event->gauge, event->call_p_limit);
	return change;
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
	size_t tested_rows = 0, tested_calls = 0;

	vec_for_each(row, &event->rows)
		tested_rows += noise__is_testable(row->change.tallies);
	vec_for_each(call, &event->calls)
		tested_calls += noise__is_testable(call->of);
	event->gauge = gauge_of(comparison, event);
	event->call_p_limit = risk / (double)(tested_calls ?: 1);
	judge(&event->total, &event->gauge, risk / 2);
	apply_threshold(comparison, event, &event->total);
	vec_for_each(row, &event->rows) {
		judge(&row->change, &event->gauge, risk / 2 / (double)(tested_rows ?: 1));
		apply_threshold(comparison, event, &row->change);
	}
	vec_sort(&event->rows, compare_rows);
}

/* Without samples on one side there is no rate to compare by. */
static bool has_both_sides(const struct comparison *comparison, const struct compared_event *event)
{
	const struct tally *totals = event->total.tallies;
	enum side side = totals[BEFORE].samples ? AFTER : BEFORE;

	if (!totals[side].samples && totals[!side].samples)
		log_warning("%s has no samples of %s to compare", comparison->recordings[side].path,
			    event->name);
	return totals[side].samples;
}

int comparison__judge(struct comparison *comparison)
{
	size_t kept = 0;

	vec_for_each(event, &comparison->events) {
		build_rows(*event, &comparison->options);
		if (has_both_sides(comparison, *event))
			comparison->events.items[kept++] = *event;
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
		judge_event(comparison, *event);
	return 0;
}
