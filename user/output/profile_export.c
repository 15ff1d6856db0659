#include "output/profile_export.h"

#include <inttypes.h>

#include "base/log.h"

uint32_t profile_export__add(struct profile_export *export, const struct event *event)
{
	export->stats.sink.event(&export->stats.sink, event);
	return event->type == EVENT_SAMPLE ? profile__add(export->profile, event, 0) : 0;
}

static int on_event(struct sink *sink, const struct event *event)
{
	profile_export__add(container_of(sink, struct profile_export, exporter.sink), event);
	return 0;
}

static int finish(struct exporter *exporter)
{
	struct profile_export *export = container_of(exporter, struct profile_export, exporter);

	profile__finish(export->profile);
	return export->write(export);
}

void profile_export__free(struct exporter *exporter)
{
	struct profile_export *export = container_of(exporter, struct profile_export, exporter);

	stats__release(&export->stats);
	profile__free(export->profile);
	free(export);
}

struct profile_export *profile_export__new(size_t size, const struct export_context *context,
					   struct profile_options options,
					   int (*write)(struct profile_export *export))
{
	struct profile_export *export = xcalloc(1, size);

	export->exporter = (struct exporter){ { on_event }, finish, profile_export__free };
	export->context = context;
	export->profile = profile__new(options, context->info, context->catalog);
	export->write = write;
	stats__init(&export->stats, context->info, context->catalog);
	return export;
}

const struct counter_total *profile_export__fill(const struct profile_export *export,
						 struct call_tree *tree)
{
	uint64_t counters = profile__counters(export->profile);
	uint32_t chosen = profile__main_counter(export->profile, counters);
	const struct counter_total *total = &export->profile->totals[chosen];

	if (counters & (counters - 1))
		log_warning("the recording has several events; writing %s, which --event changes",
			    total->counter.name);
	free(call_tree__fill(tree, 1ULL << chosen, true));
	call_tree__link(tree, TREE_BY_TEXT, 0);
	return total;
}

uint64_t export_context__duration_ns(const struct export_context *context)
{
	uint64_t start_ns = context->info->start_ns;

	return max_u64(context->outcome->end_ns, start_ns) - start_ns;
}

char *describe_losses(const struct stats_counts *counts, const struct read_outcome *outcome)
{
	const struct {
		uint64_t count;
		const char *thing, *fate;
	} losses[] = {
		{ stats_counts__lost_samples(counts), "sample", "lost" },
		{ counts->losses[LOSS_TICKS_MISSED], "tick", "missed" },
		{ stats_counts__lost_events(counts), "event", "lost" },
		{ stats_counts__truncated(counts), "stack", "truncated" },
		{ outcome->damaged_chunks, "chunk", "damaged" },
		{ outcome->unknown_records, "record", "not understood" },
	};
	char *text = xstrdup(outcome->finished ? "" : "recording unfinished");

	for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
		if (!losses[i].count)
			continue;
		AUTO(free) char *before = text;

		text = xasprintf("%s%s%" PRIu64 " %s%s %s", before, *before ? ", " : "",
				 losses[i].count, losses[i].thing, losses[i].count == 1 ? "" : "s",
				 losses[i].fate);
	}
	return text;
}
