#include <inttypes.h>

#include "output/report_text.h"
#include "store/build_id.h"

#define SPOT_INDENT 21

static void put_count(struct screen *screen, const char *label, uint64_t count)
{
	screen__printf(screen, "%-22s %12" PRIu64, label, count);
	screen__newline(screen);
}

static void put_reason(struct screen *screen, const char *reason, uint64_t count)
{
	if (!count)
		return;
	screen__printf(screen, "  %-20s %12" PRIu64, reason, count);
	screen__newline(screen);
}

static void put_losses(struct screen *screen, const struct stats_counts *counts)
{
	put_count(screen, "Lost samples", stats_counts__lost_samples(counts));
	put_count(screen, "Missed ticks", counts->losses[LOSS_TICKS_MISSED]);
	put_count(screen, "Lost events", stats_counts__lost_events(counts));
	for (int loss = 0, shown = 0; loss < LOSS_COUNT; loss++) {
		if (counts->losses[loss] && !shown++)
			screen__paragraph(screen, "Those losses by reason");
		put_reason(screen, loss__name(loss), counts->losses[loss]);
	}
}

static void put_stacks(struct screen *screen, const struct stats_counts *counts)
{
	put_count(screen, "Whole stacks", counts->stack_ends[STACK_WHOLE]);
	put_count(screen, "Kernel-only stacks", counts->stack_ends[STACK_KERNEL_ONLY]);
	put_count(screen, "Truncated stacks", stats_counts__truncated(counts));
	for (int end = 0; end < STACK_END_COUNT; end++)
		if (stack_end__is_truncated(end))
			put_reason(screen, stack_end__name(end), counts->stack_ends[end]);
	put_count(screen, "Named frames", counts->frames[MISS_NONE]);
	put_count(screen, "Unnamed frames", stats_counts__unnamed(counts));
	for (int miss = MISS_NONE + 1; miss < MISS_COUNT; miss++)
		put_reason(screen, miss__name(miss), counts->frames[miss]);
}

static void put_spot(struct screen *screen, const struct blind_spot *spot)
{
	screen__printf(screen, "%9" PRIu64 " %9" PRIu64 "  %-17s  ", spot->samples, spot->self,
		       spot->reason);
	screen__put(screen, *spot->path == '/' && spot->path[1] != '/' ? spot->path : spot->name);
	screen__newline(screen);
	if (spot->waits) {
		screen__cell(screen, "", SPOT_INDENT);
		screen__paragraph(screen, "and %" PRIu64 " off-CPU samples", spot->waits);
	}
	if (spot->build_id.size) {
		screen__cell(screen, "", SPOT_INDENT);
		screen__paragraph(screen, "build-id %s", build_id__format(&spot->build_id).text);
	}
	screen__cell(screen, "", SPOT_INDENT);
	screen__paragraph(screen, "%s", spot->fix);
}

static void put_spots(struct screen *screen, const struct blind_spots *spots)
{
	if (!spots->count)
		return;
	screen__newline(screen);
	report_text_heading(screen, "Objects with unnamed frames or cut stacks");
	report_text_heading(screen, "%9s %9s  %-17s  %s", "Samples", "Self", "Reason", "Object");
	vec_for_each(spot, spots)
		put_spot(screen, spot);
	if (spots->left_out)
		screen__paragraph(screen, "%zu more have fewer samples.", spots->left_out);
}

void report_text_stats(struct screen *screen, const struct overview *overview)
{
	const struct stats_counts *counts = overview->counts;

	report_text_header(screen, overview);
	screen__newline(screen);
	put_count(screen, "Samples", counts->samples);
	put_count(screen, "Idle samples", counts->idle_samples);
	put_losses(screen, counts);
	put_stacks(screen, counts);
	put_count(screen, "Unknown records", overview->outcome->unknown_records);
	put_count(screen, "Damaged chunks", overview->outcome->damaged_chunks);
	if (overview__has_waits(overview)) {
		screen__newline(screen);
		put_count(screen, "Off-CPU samples", overview->waits->samples);
		put_stacks(screen, overview->waits);
	}
	put_spots(screen, overview->spots);
}
