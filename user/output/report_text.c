#include "output/report_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <time.h>

#include "base/text.h"
#include "output/event_list.h"

#define HOT_PERCENT 5
#define WARM_PERCENT 0.5
#define MAX_LINELESS 5

struct amount_text format_blocked(uint64_t ns)
{
	struct amount_text result;
	double ms = (double)ns / NS_PER_MS;

	if (ms < 1000)
		snprintf(result.text, sizeof(result.text), "%.*f ms", ms < 10 ? 3 : 1, ms);
	else
		snprintf(result.text, sizeof(result.text), "%.*f s", ms < 1e6 ? 3 : 0, ms / 1000);
	return result;
}

struct amount_text format_amount(struct amount amount, const struct counter *counter)
{
	struct amount_text result;

	if (counter->weighing == WEIGH_SPANS)
		return format_blocked(amount.period);
	if (counter->weighing == WEIGH_BYTES)
		snprintf(result.text, sizeof(result.text), "%s", format_size(amount.period).text);
	else
		snprintf(result.text, sizeof(result.text), "%" PRIu64,
			 counter->json_key ? amount.period : amount.samples);
	return result;
}

bool report_text_adds_samples(const struct overview *overview, const struct counter_total *all)
{
	return overview->shows_samples && all->counter.json_key;
}

void report_text_why_empty(struct screen *screen, const struct overview *overview)
{
	const char *why = "The recording has no samples.";

	if (overview->counts->samples || overview->waits->samples)
		why = overview->chooses_symbols
			      ? "No row has a function that -S names; `truestack report --children` lists them all."
			      : "No row reaches --percent-limit.";
	else if (overview->filtered_out || overview->waits_filtered_out)
		why = "No sample passes the filter.";
	screen__newline(screen);
	screen__paragraph(screen, "%s", why);
}

void report_text_percent(struct screen *screen, struct amount part, struct amount all)
{
	double percent = amount__percent(part, all);

	if (percent >= WARM_PERCENT)
		screen__style(screen, percent >= HOT_PERCENT ? STYLE_HOT : STYLE_WARM);
	screen__printf(screen, "%6.2f%%", percent);
	screen__style(screen, STYLE_PLAIN);
}

void report_text_heading(struct screen *screen, const char *format, ...)
{
	char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	screen__style(screen, STYLE_HEADING);
	screen__put(screen, text);
	screen__style(screen, STYLE_PLAIN);
	screen__newline(screen);
}

void report_text_event(struct screen *screen, const struct counter_total *all, bool among_others)
{
	const struct counter *counter = &all->counter;

	if (counter->weighing == WEIGH_COUNTS && counter->json_key)
		report_text_heading(
			screen, "%s: %" PRIu64 " hits, %s", counter->name, all->amount.period,
			all->amount.period == all->amount.samples ? "each with its stack"
								  : "whose stacks are sampled");
	else if (counter->weighing == WEIGH_COUNTS && all->has_periods)
		report_text_heading(screen, "%s: %" PRIu64 " samples of %" PRIu64 " %ss",
				    counter->name, all->amount.samples, all->amount.period,
				    counter->unit);
	else if (among_others)
		report_text_heading(screen, "%s: %s %s", counter->name,
				    format_amount(all->amount, counter).text, counter->words);
}

/* A line of the header, built from parts and then wrapped. */
struct field {
	char text[4096];
};

static PRINTF_LIKE(2, 3) void append(struct field *field, const char *format, ...)
{
	size_t length = strlen(field->text);
	va_list args;

	va_start(args, format);
	vsnprintf(field->text + length, sizeof(field->text) - length, format, args);
	va_end(args);
}

static void put_label(struct screen *screen, const char *label)
{
	screen__printf(screen, "%-10s", label);
}

static void put_field(struct screen *screen, const char *label, struct field *field)
{
	put_label(screen, label);
	screen__paragraph(screen, "%s", field->text);
	field->text[0] = 0;
}

static void put_source(struct screen *screen, const struct overview *overview)
{
	const struct source_info *info = overview->info;
	time_t start = (time_t)(info->start_realtime_ns / NS_PER_SEC);
	struct field field = { "" };
	AUTO(free) char *events = spell_events(info);
	AUTO(free) char *target = text_shortened(info->target, 1000);
	char date[32];
	struct tm fields;

	put_label(screen, "Target:");
	screen__put(screen, target);
	screen__newline(screen);
	append(&field, "%s, Linux %s", info->hostname, info->kernel_release);
	if (start && gmtime_r(&start, &fields) && strftime(date, sizeof(date), "%F %T", &fields))
		append(&field, ", %s UTC", date);
	put_field(screen, "Machine:", &field);
	append(&field, "%s%s for %.2f s", events, strchr(events, ',') ? "," : "",
	       (double)overview__duration_ns(overview) / NS_PER_SEC);
	put_field(screen, "Event:", &field);
}

static void append_samples(struct field *field, uint64_t passed, uint64_t filtered_out)
{
	append(field, "%" PRIu64, passed);
	if (filtered_out)
		append(field, " of %" PRIu64 " pass the filter", passed + filtered_out);
}

/* Rounded down, so that 100% means all. */
static void append_stacks(struct field *field, const struct stats_counts *counts)
{
	append(field, "%.1f%% whole, %" PRIu64 " truncated",
	       floor(stats_counts__whole_percent(counts) * 10 + 1e-9) / 10,
	       stats_counts__truncated(counts));
}

static void put_losses(struct screen *screen, const struct overview *overview)
{
	const struct stats_counts *counts = overview->counts;
	const struct read_outcome *outcome = overview->outcome;
	struct field field = { "" };

	append(&field, "%" PRIu64 " samples, %" PRIu64 " events",
	       stats_counts__lost_samples(counts), stats_counts__lost_events(counts));
	for (uint32_t i = 0; overview->info->counter_count > 1 && i < overview->info->counter_count;
	     i++)
		if (overview->lost[i])
			append(&field, ", %" PRIu64 " samples of %s", overview->lost[i],
			       overview->info->counters[i]);
	if (counts->losses[LOSS_PROBED_LATE])
		append(&field, ", the first moments of %" PRIu64 " probed processes",
		       counts->losses[LOSS_PROBED_LATE]);
	if (counts->losses[LOSS_TICKS_MISSED])
		append(&field, ", %" PRIu64 " missed ticks", counts->losses[LOSS_TICKS_MISSED]);
	if (outcome->damaged_chunks)
		append(&field, ", %" PRIu64 " damaged chunks", outcome->damaged_chunks);
	if (outcome->unknown_records)
		append(&field, ", %" PRIu64 " unknown records", outcome->unknown_records);
	if (!outcome->finished)
		append(&field, "; the recording is unfinished");
	put_field(screen, "Lost:", &field);
}

static void put_waits(struct screen *screen, const struct overview *overview)
{
	const struct stats_counts *waits = overview->waits;
	struct field field = { "" };

	append(&field, "%s over all threads; samples: ", format_blocked(waits->period).text);
	append_samples(&field, waits->samples, overview->waits_filtered_out);
	if (stats_counts__whole_percent(waits) >= 0) {
		append(&field, ", ");
		append_stacks(&field, waits);
	}
	put_field(screen, "Blocked:", &field);
}

static void put_samples(struct screen *screen, const struct overview *overview)
{
	const struct stats_counts *counts = overview->counts;
	uint64_t apart = source_info__counters(overview->info, COUNTER_BLOCKED) |
			 source_info__counters(overview->info, COUNTER_QUEUED) |
			 source_info__counters(overview->info, COUNTER_WAKER);
	struct field field = { "" };

	/* "0 of 812 pass the filter" above a full table of waits would read as a failure. */
	if (!(overview->counters & ~apart))
		return;
	append_samples(&field, counts->samples, overview->filtered_out);
	if (counts->idle_samples)
		append(&field, " (and %" PRIu64 " idle, not in any percentage)",
		       counts->idle_samples);
	put_field(screen, "Samples:", &field);
}

void report_text_header(struct screen *screen, const struct overview *overview)
{
	const struct stats_counts *counts = overview->counts;
	struct field field = { "" };

	if (overview->info->counter_count)
		put_source(screen, overview);
	put_samples(screen, overview);
	put_losses(screen, overview);
	if (stats_counts__whole_percent(counts) >= 0) {
		append_stacks(&field, counts);
		put_field(screen, "Stacks:", &field);
	}
	if (overview->counters & source_info__counters(overview->info, COUNTER_BLOCKED) &&
	    (overview->waits->samples || !overview->filtered_out))
		put_waits(screen, overview);
	if (stats_counts__was_crowded(counts) && !overview->filtered_out &&
	    !overview__has_queues(overview)) {
		append(&field,
		       "the threads ran for %s, and waited %s for a CPU; record --wall shows where",
		       format_blocked(counts->running_ns).text,
		       format_blocked(counts->queued_ns).text);
		put_field(screen, "Queued:", &field);
	}
}

void report_text_lineless(struct screen *screen, const struct overview *overview)
{
	const struct blind_spots *spots = overview->spots;
	struct field field = { "" };

	if (!spots)
		return;
	for (size_t i = 0; i < min_u64(spots->count, MAX_LINELESS); i++) {
		const struct blind_spot *spot = &spots->items[i];

		append(&field, "%s (%" PRIu64 " sample%s", spot->name, spot->samples,
		       spot->samples == 1 ? "" : "s");
		if (spot->waits)
			append(&field, ", %" PRIu64 " off-CPU", spot->waits);
		append(&field, "). %s", spot->fix);
		put_field(screen, i ? "" : "No lines:", &field);
	}
	if (spots->count > MAX_LINELESS) {
		append(&field, "%zu more objects.", spots->count + spots->left_out - MAX_LINELESS);
		put_field(screen, "", &field);
	}
}

const struct report_writer report_as_text = { report_text_rows, report_text_function,
					      report_text_tree, report_text_tasks,
					      report_text_stats };
