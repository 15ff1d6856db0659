#include <inttypes.h>
#include <math.h>

#include "base/log.h"
#include "base/text.h"
#include "output/diff.h"
#include "output/stream.h"
#include "profile/units.h"

#define NOISE_ROWS 10
#define LOGGED_FAILURES 5
/* A longer value pushes the rest of its own line to the right, and no other's. */
#define MAX_COLUMN_WIDTH 32

struct cell {
	char text[48];
};

static struct cell amount_text(const struct compared_event *event, double amount, const char *sign)
{
	struct cell cell;

	if (event->counter.weighing == WEIGH_BYTES)
		snprintf(cell.text, sizeof(cell.text), "%s%s", sign,
			 format_size((uint64_t)amount).text);
	else if (event->counter.weighing != WEIGH_COUNTS)
		snprintf(cell.text, sizeof(cell.text), "%s%s", sign, duration_text(amount).text);
	else
		snprintf(cell.text, sizeof(cell.text), amount < 1e8 ? "%s%.0f" : "%s%.2e", sign,
			 amount);
	return cell;
}

static struct cell delta_text(const struct compared_event *event, const struct change *change)
{
	double delta = change__delta(change);

	return amount_text(event, fabs(delta), delta > 0 ? "+" : delta < 0 ? "-" : "");
}

static struct cell percent_text(const struct change *change)
{
	struct cell cell = { "new" };

	if (!change->tallies[AFTER].samples)
		return (struct cell){ "gone" };
	if (change->amounts[BEFORE] > 0)
		snprintf(cell.text, sizeof(cell.text), "%+.1f%%",
			 100 * change__delta(change) / change->amounts[BEFORE]);
	return cell;
}

static void put_recording(FILE *out, const char *label, const struct compared_recording *recording)
{
	const struct stats_counts *counts = &recording->counts;

	fputs(label, out);
	stream_put_safe(out, recording->path);
	fprintf(out, ": %" PRIu64 " samples", counts->samples);
	if (recording->duration_ns)
		fprintf(out, " in %s", duration_text((double)recording->duration_ns).text);
	fprintf(out, "; lost %" PRIu64 " samples, %" PRIu64 " events",
		stats_counts__lost_samples(counts), stats_counts__lost_events(counts));
	if (counts->losses[LOSS_TICKS_MISSED])
		fprintf(out, ", %" PRIu64 " ticks", counts->losses[LOSS_TICKS_MISSED]);
	if (recording->outcome->damaged_chunks)
		fprintf(out, ", %" PRIu64 " damaged chunks", recording->outcome->damaged_chunks);
	fputs(recording->outcome->finished ? "\n" : "; unfinished\n", out);
}

static int width_of(const char *text)
{
	int width = 0;

	for (; *text && width < MAX_COLUMN_WIDTH; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

struct table {
	FILE *out;
	const struct compared_event *event;
	struct keys keys;
	int widths[KEY_COUNT];
};

static const struct change_row headings = { "Command", "Cgroup", "Object", "Symbol" };

static void put_names(const struct table *table, const struct change_row *row)
{
	for (size_t i = 0; i < table->keys.count; i++) {
		const char *text = change_row__text(row, table->keys.items[i]);
		bool is_last = i + 1 == table->keys.count;

		fputs("  ", table->out);
		stream_put_safe(table->out, text);
		fprintf(table->out, "%*s", is_last ? 0 : table->widths[i] - width_of(text), "");
	}
	fputc('\n', table->out);
}

static void widen(struct table *table, const struct change_row *row)
{
	for (size_t i = 0; i < table->keys.count; i++)
		table->widths[i] = max_u64(table->widths[i],
					   width_of(change_row__text(row, table->keys.items[i])));
}

static void put_rows(struct table *table, size_t count)
{
	static const char format[] = "%-7s %9s %8s %9s %9s";
	const struct compared_event *event = table->event;

	widen(table, &headings);
	for (size_t i = 0; i < count; i++)
		widen(table, &event->rows.items[i]);
	fprintf(table->out, format, "Verdict", "Change", "Percent", "Before", "After");
	put_names(table, &headings);
	for (size_t i = 0; i < count; i++) {
		const struct change *change = &event->rows.items[i].change;

		fprintf(table->out, format,
			change->fails ? "FAILS" : verdict__name(change->verdict),
			delta_text(event, change).text, percent_text(change).text,
			amount_text(event, change->amounts[BEFORE], "").text,
			amount_text(event, change->amounts[AFTER], "").text);
		put_names(table, &event->rows.items[i]);
	}
}

static void put_total(FILE *out, const struct comparison *comparison,
		      const struct compared_event *event)
{
	const struct change *total = &event->total;
	enum normalize normalize = comparison->options.normalize;

	fputc('\n', out);
	stream_put_safe(out, event->counter.name);
	fprintf(out, ": %s", amount_text(event, total->amounts[BEFORE], "").text);
	if (normalize != NORMALIZE_SHARE)
		fprintf(out, " -> %s, %s (%s), %s",
			amount_text(event, total->amounts[AFTER], "").text,
			delta_text(event, total).text, percent_text(total).text,
			total->verdict == VERDICT_NOISE ? "within noise"
							: verdict__name(total->verdict));
	if (normalize != NORMALIZE_NONE)
		fprintf(out, "; After is scaled by %.3g, to the same %s", event->gauge.scale[AFTER],
			normalize == NORMALIZE_SHARE ? "total" : "duration");
	fputc('\n', out);
}

void diff_as_text(FILE *out, const struct comparison *comparison, bool all_rows)
{
	put_recording(out, "Before:  ", &comparison->recordings[BEFORE]);
	put_recording(out, "After:   ", &comparison->recordings[AFTER]);
	vec_for_each(event, &comparison->events) {
		struct table table = { out, event, comparison__columns(comparison) };
		size_t count = all_rows ? event->rows.count : NOISE_ROWS;

		vec_for_each(row, &event->rows)
			count += row->change.verdict != VERDICT_NOISE;
		count = min_u64(count, event->rows.count);
		put_total(out, comparison, event);
		put_rows(&table, count);
		if (count < event->rows.count)
			fprintf(out, "and %zu smaller changes within noise; --all lists them\n",
				event->rows.count - count);
	}
}

static void log_failure(const struct comparison *comparison, const struct compared_event *event,
			const char *name, const struct change *change)
{
	log_error("%s: %.200s is slower by %s, %.1f%% of the total before; the threshold is %g%%",
		  event->counter.name, name, amount_text(event, change__delta(change), "").text,
		  100 * change__delta(change) / event->total.amounts[BEFORE],
		  100 * comparison->options.threshold);
}

void diff_log_failures(const struct comparison *comparison)
{
	vec_for_each(event, &comparison->events) {
		if (event->total.fails)
			log_failure(comparison, event, "the whole", &event->total);
		for (size_t i = 0; i < event->rows.count && i < LOGGED_FAILURES; i++) {
			const struct change_row *row = &event->rows.items[i];
			const char *code = *row->sym ? row->sym : row->dso;
			const char *label = *row->comm ? row->comm : row->cgroup;

			if (row->change.fails)
				log_failure(comparison, event, *code ? code : label, &row->change);
		}
	}
}
