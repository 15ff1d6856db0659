#include "output/profile_export.h"

#include <inttypes.h>

#include "base/log.h"

struct profile_exporter {
	struct exporter exporter;
	struct profile_export export;
	int (*write)(const struct profile_export *export);
};

static int on_event(struct sink *sink, const struct event *event)
{
	struct profile_exporter *self = container_of(sink, struct profile_exporter, exporter.sink);
	struct sink *stats = &self->export.stats.sink;
	struct sink *profile = profile__sink(self->export.profile);

	return stats->event(stats, event) ?: profile->event(profile, event);
}

static int finish(struct exporter *exporter)
{
	struct profile_exporter *self = container_of(exporter, struct profile_exporter, exporter);

	return self->write(&self->export);
}

static void release(struct exporter *exporter)
{
	struct profile_exporter *self = container_of(exporter, struct profile_exporter, exporter);

	stats__release(&self->export.stats);
	profile__free(self->export.profile);
	free(self);
}

struct exporter *profile_exporter__new(const struct export_context *context, struct keys keys,
				       int (*write)(const struct profile_export *export))
{
	struct profile_exporter *self = xcalloc(1, sizeof(*self));

	self->exporter = (struct exporter){ { on_event }, finish, release };
	self->write = write;
	self->export.context = context;
	self->export.profile = profile__new(&keys);
	stats__init(&self->export.stats, context->catalog);
	stats__set_source(&self->export.stats, context->info);
	return &self->exporter;
}

uint64_t profile_export__counters(const struct profile_export *export)
{
	uint64_t counters = 0;

	for (uint32_t counter = 0; counter < SOURCE_MAX_COUNTERS; counter++)
		if (profile__samples(export->profile, counter))
			counters |= 1ULL << counter;
	return counters;
}

static uint32_t choose_counter(const struct profile_export *export)
{
	const struct source_info *info = export->context->info;
	uint64_t counters = profile_export__counters(export);
	uint32_t chosen = main_counter_of(info, counters);

	if (counters & (counters - 1))
		log_warning("the recording has several events; writing %s, which --event changes",
			    info->counters[chosen]);
	return chosen;
}

uint32_t profile_export__tree(const struct profile_export *export, enum tree_grain grain,
			      struct call_tree *tree)
{
	uint32_t counter = choose_counter(export);

	call_tree__init(tree, export->context->catalog, grain);
	call_tree__tell_apart(tree);
	for (size_t i = 0; i < profile__entry_count(export->profile); i++) {
		struct profile_entry entry = profile__entry(export->profile, i);
		struct labels labels = profile__labels(export->profile, entry.labels);

		if (labels.counter != counter)
			continue;
		uint32_t node = call_tree__add(tree, labels.comm, entry.truncated, entry.user_stack,
					       entry.kernel_stack);

		tree->nodes.items[node].self +=
			amount__weight((struct amount){ entry.samples, entry.period });
	}
	call_tree__link(tree);
	return counter;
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

uint32_t main_counter_of(const struct source_info *info, uint64_t counters)
{
	uint32_t first = counters ? __builtin_ctzll(counters) : 0;
	uint64_t others = counters & (counters - 1);

	return others && source_info__is_off_cpu(info, first) ? (uint32_t)__builtin_ctzll(others)
							      : first;
}

bool counter_is_clock(const struct source_info *info, uint32_t counter)
{
	return counter_is_cpu_time(info->counters[counter] ?: "");
}

struct unit counter_unit(const struct source_info *info, const struct stats *stats,
			 uint32_t counter)
{
	return unit__of(info->counters[counter] ?: "", stats->amounts[counter]);
}
