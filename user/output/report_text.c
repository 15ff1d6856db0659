#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/text.h"
#include "output/report.h"
#include "output/stream.h"

/* A longer value pushes the rest of its own line to the right, and no other's. */
#define MAX_COLUMN_WIDTH 48

/* Rounded down, so that 100% means all. */
static double whole_percent(const struct stats_counts *counts)
{
	return floor(stats_counts__whole_percent(counts) * 10 + 1e-9) / 10;
}

static void put_source(FILE *out, const struct overview *overview)
{
	const struct source_info *info = overview->info;
	time_t start = (time_t)(info->start_realtime_ns / NS_PER_SEC);
	char date[32];
	struct tm fields;

	if (!info->counter_count)
		return;
	fputs("Target:   ", out);
	stream_put_safe(out, info->target);
	fputs("\nMachine:  ", out);
	stream_put_safe(out, info->hostname);
	fputs(", Linux ", out);
	stream_put_safe(out, info->kernel_release);
	if (start && gmtime_r(&start, &fields) && strftime(date, sizeof(date), "%F %T", &fields))
		fprintf(out, ", %s UTC", date);
	fputs("\nEvent:    ", out);
	for (uint32_t i = 0; i < info->counter_count; i++) {
		fputs(i ? ", " : "", out);
		stream_put_safe(out, info->counters[i]);
	}
	if (info->frequency_hz)
		fprintf(out, " at %u Hz", info->frequency_hz);
	fprintf(out, " for %.2f s\n", (double)overview__duration_ns(overview) / NS_PER_SEC);
}

static void put_summary(FILE *out, const struct overview *overview)
{
	const struct stats_counts *counts = overview->counts;
	const struct read_outcome *outcome = overview->outcome;

	fprintf(out, "Samples:  %" PRIu64, counts->samples);
	if (overview->filtered_out)
		fprintf(out, " of %" PRIu64 " pass the filter",
			counts->samples + overview->filtered_out);
	if (counts->idle_samples)
		fprintf(out, " (and %" PRIu64 " idle, not in any percentage)",
			counts->idle_samples);
	fprintf(out, "\nLost:     %" PRIu64 " samples, %" PRIu64 " events",
		stats_counts__lost_samples(counts), stats_counts__lost_events(counts));
	if (counts->losses[LOSS_TICKS_MISSED])
		fprintf(out, ", %" PRIu64 " missed ticks", counts->losses[LOSS_TICKS_MISSED]);
	if (outcome->damaged_chunks)
		fprintf(out, ", %" PRIu64 " damaged chunks", outcome->damaged_chunks);
	if (outcome->unknown_records)
		fprintf(out, ", %" PRIu64 " unknown records", outcome->unknown_records);
	fputs(outcome->finished ? "\n" : "; the recording is unfinished\n", out);
	if (stats_counts__whole_percent(counts) >= 0)
		fprintf(out, "Stacks:   %.1f%% whole, %" PRIu64 " truncated\n",
			whole_percent(counts), stats_counts__truncated(counts));
}

/* In characters, once it is made safe. */
static int text_width(const char *text)
{
	AUTO(free) char *safe = xstrndup(text, 4 * MAX_COLUMN_WIDTH);
	int width = 0;

	text_sanitize(safe);
	for (const char *at = safe; *at; at++)
		width += (*at & 0xc0) != 0x80;
	return min_u64(width, MAX_COLUMN_WIDTH);
}

static void put_padded(FILE *out, const char *text, int width)
{
	stream_put_safe(out, text);
	if (width)
		fprintf(out, "%*s", (int)max_u64(width, text_width(text)) - text_width(text), "");
}

static const char *heading(enum key key)
{
	static const char *const headings[KEY_COUNT] = {
		[KEY_COMM] = "Command", [KEY_PID] = "PID",    [KEY_TID] = "TID",
		[KEY_DSO] = "Object",	[KEY_SYM] = "Symbol", [KEY_CGROUP] = "Cgroup",
		[KEY_CPU] = "CPU",
	};

	return headings[key];
}

static int column_width(const struct rows *rows, size_t column)
{
	enum key key = rows->keys.items[column];
	uint64_t width = strlen(heading(key));

	if (column + 1 == rows->keys.count && !key__is_number(key))
		return 0;
	for (size_t i = 0; i < rows->count; i++) {
		const struct row *row = &rows->items[i];

		width = max_u64(width, key__is_number(key) ? snprintf(NULL, 0, "%" PRId64,
								      row__number(row, key))
							   : text_width(row__text(row, key)));
	}
	return width;
}

static void put_headings(FILE *out, const struct rows *rows, const int *widths)
{
	fprintf(out, "%s%7s %9s", rows->children ? "  Total " : "", "Self", "Samples");
	for (size_t i = 0; i < rows->keys.count; i++) {
		enum key key = rows->keys.items[i];

		fprintf(out, "  %*s", key__is_number(key) ? widths[i] : -widths[i], heading(key));
	}
	fputc('\n', out);
}

static void put_row(FILE *out, const struct rows *rows, const struct row *row, const int *widths)
{
	double percent = 100 / (double)rows->samples[row->labels.counter];

	if (rows->children)
		fprintf(out, "%6.2f%% ", percent * (double)row->total);
	fprintf(out, "%6.2f%% %9" PRIu64, percent * (double)row->samples, row->samples);
	for (size_t i = 0; i < rows->keys.count; i++) {
		enum key key = rows->keys.items[i];

		fputs("  ", out);
		if (key__is_number(key))
			fprintf(out, "%*" PRId64, widths[i], row__number(row, key));
		else
			put_padded(out, row__text(row, key), widths[i]);
	}
	fputc('\n', out);
}

static void write_rows(FILE *out, const struct overview *overview, const struct rows *rows)
{
	int widths[KEY_COUNT] = { 0 };

	put_source(out, overview);
	put_summary(out, overview);
	if (!rows->count)
		fputs(overview->filtered_out ? "\nNo sample passes the filter.\n"
					     : "\nThe recording has no samples.\n",
		      out);
	for (size_t i = 0; i < rows->keys.count; i++)
		widths[i] = column_width(rows, i);
	for (size_t i = 0; i < rows->count; i++) {
		const struct row *row = &rows->items[i];
		uint32_t counter = row->labels.counter;

		if (row == rows->items || counter != row[-1].labels.counter) {
			fputc('\n', out);
			if (overview__has_several_events(overview, rows)) {
				stream_put_safe(out, overview->info->counters[counter]);
				fprintf(out, ": %" PRIu64 " samples\n", rows->samples[counter]);
			}
			put_headings(out, rows, widths);
		}
		put_row(out, rows, row, widths);
	}
}

static void put_threads(FILE *out, const struct task *task)
{
	if (task->threads.count == 1 && task->threads.items[0].tid == task->pid)
		return;
	for (size_t i = 0; i < task->threads.count; i++) {
		const struct task_thread *thread = &task->threads.items[i];

		fprintf(out, "%7s %7d %7s %9" PRIu64 "  %-6s    ", "", thread->tid, "",
			thread->samples, thread->exited ? "exited" : "");
		stream_put_safe(out, thread->comm);
		fputc('\n', out);
	}
}

static void put_mappings(FILE *out, const struct task *task)
{
	for (size_t i = 0; i < task->mappings.count; i++) {
		const struct task_mapping *mapping = &task->mappings.items[i];

		fprintf(out, "%8s%012" PRIx64 "-%012" PRIx64 " %08" PRIx64 " ", "", mapping->start,
			mapping->end, mapping->offset);
		stream_put_safe(out, mapping->path);
		fputc('\n', out);
	}
	if (!task->complete)
		fprintf(out, "%8s(some mappings are not known)\n", "");
}

static void write_tasks(FILE *out, const struct task_list *tasks, bool with_mappings)
{
	fprintf(out, "%7s %7s %7s %9s  %-6s  %-15s  %s\n", "PID", "TID", "PPID", "Samples", "State",
		"Command", "Command line");
	for (size_t i = 0; i < tasks->count; i++) {
		const struct task *task = tasks->items[i];
		const char *line = *task->cmdline ? task->cmdline : task->path;

		fprintf(out, "%7d %7s %7d %9" PRIu64 "  %-6s  ", task->pid, "-", task->ppid,
			task->samples, task->exited ? "exited" : "");
		put_padded(out, task__comm(task), *line ? COMM_SIZE + 1 : 0);
		stream_put_safe(out, line);
		fputc('\n', out);
		put_threads(out, task);
		if (with_mappings)
			put_mappings(out, task);
	}
}

static void put_count(FILE *out, const char *label, uint64_t count)
{
	fprintf(out, "%-22s %12" PRIu64 "\n", label, count);
}

static void put_reason(FILE *out, const char *reason, uint64_t count)
{
	if (count)
		fprintf(out, "  %-20s %12" PRIu64 "\n", reason, count);
}

static void put_losses(FILE *out, const struct stats_counts *counts)
{
	put_count(out, "Lost samples", stats_counts__lost_samples(counts));
	put_count(out, "Missed ticks", counts->losses[LOSS_TICKS_MISSED]);
	put_count(out, "Lost events", stats_counts__lost_events(counts));
	for (int loss = 0, shown = 0; loss < LOSS_COUNT; loss++) {
		if (counts->losses[loss] && !shown++)
			fputs("Those losses by reason\n", out);
		put_reason(out, loss__name(loss), counts->losses[loss]);
	}
}

static void write_stats(FILE *out, const struct overview *overview)
{
	const struct stats_counts *counts = overview->counts;

	put_source(out, overview);
	put_summary(out, overview);
	fputc('\n', out);
	put_count(out, "Samples", counts->samples);
	put_count(out, "Idle samples", counts->idle_samples);
	put_losses(out, counts);
	put_count(out, "Whole stacks", counts->stack_ends[STACK_WHOLE]);
	put_count(out, "Kernel-only stacks", counts->stack_ends[STACK_KERNEL_ONLY]);
	put_count(out, "Truncated stacks", stats_counts__truncated(counts));
	for (int end = 0; end < STACK_END_COUNT; end++)
		if (stack_end__is_truncated(end))
			put_reason(out, stack_end__name(end), counts->stack_ends[end]);
	put_count(out, "Named frames", counts->frames[MISS_NONE]);
	put_count(out, "Unnamed frames", stats_counts__unnamed(counts));
	for (int miss = MISS_NONE + 1; miss < MISS_COUNT; miss++)
		put_reason(out, miss__name(miss), counts->frames[miss]);
	put_count(out, "Unknown records", overview->outcome->unknown_records);
	put_count(out, "Damaged chunks", overview->outcome->damaged_chunks);
}

const struct report_writer report_as_text = { write_rows, write_tasks, write_stats };
