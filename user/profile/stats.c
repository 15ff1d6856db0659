#include "profile/stats.h"

#define LEAST_CROWDED_NS (100 * NS_PER_MS)

/* Lets most samples be counted without a visit to their frames. */
union stack_summary {
	uint64_t value;
	struct {
		uint32_t depth;
		uint16_t unnamed;
		uint16_t miss; /* of all that are unnamed, or MISS_COUNT if they differ */
	};
};

static enum miss miss_of(const struct stats *stats, uint32_t stack)
{
	return catalog__frame(stats->catalog, catalog__stack(stats->catalog, stack).frame).miss;
}

static uint64_t summarize(struct stack_fold *fold, uint64_t callers, uint32_t stack)
{
	union stack_summary summary = { callers };
	enum miss miss = miss_of(container_of(fold, struct stats, summaries), stack);

	summary.depth++;
	if (miss) {
		summary.miss = summary.unnamed && summary.miss != miss ? MISS_COUNT : miss;
		summary.unnamed++;
	}
	return summary.value;
}

static void count_frames(struct stats *stats, struct stats_counts *counts, uint32_t id)
{
	union stack_summary summary = { stack_fold__value(&stats->summaries, stats->catalog, id) };

	if (summary.miss != MISS_COUNT) {
		counts->frames[summary.miss] += summary.unnamed;
		counts->frames[MISS_NONE] += summary.depth - summary.unnamed;
		return;
	}
	for (; id; id = catalog__stack(stats->catalog, id).callers)
		counts->frames[miss_of(stats, id)]++;
}

static void count_sample(struct stats *stats, const struct sample_event *sample)
{
	enum counter_role role = stats->roles[sample->counter];
	struct stats_counts *counts = role == COUNTER_BLOCKED ? &stats->waits : &stats->counts;

	if (role == COUNTER_QUEUED || role == COUNTER_WAKER)
		return;
	counts->running_ns += role == COUNTER_RUNNING ? sample->period : 0;
	counts->samples++;
	counts->period += sample->period;
	counts->stack_ends[sample->end]++;
	if (!stats->catalog)
		return;
	count_frames(stats, counts, sample->user_stack);
	count_frames(stats, counts, sample->kernel_stack);
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct stats *stats = container_of(sink, struct stats, sink);

	if (event->type == EVENT_SAMPLE) {
		count_sample(stats, &event->sample);
	} else if (event->type == EVENT_IDLE) {
		stats->counts.idle_samples += event->counted.count;
		stats->counts.queued_ns += event->counted.queued_ns;
	} else if (event->type == EVENT_LOST) {
		stats->counts.losses[event->counted.loss] += event->counted.count;
		if (event->counted.counter_plus_one)
			stats->lost[event->counted.counter_plus_one - 1] += event->counted.count;
	}
	return 0;
}

void stats__init(struct stats *stats, const struct source_info *info, const struct catalog *catalog)
{
	*stats = (struct stats){ .sink.event = on_event,
				 .catalog = catalog,
				 .summaries.step = summarize };
	for (uint32_t i = 0; i < info->counter_count; i++)
		stats->roles[i] = source_info__counter(info, i).role;
}

void stats__release(struct stats *stats)
{
	stack_fold__release(&stats->summaries);
}

uint64_t stats_counts__lost_samples(const struct stats_counts *counts)
{
	return counts->losses[LOSS_SAMPLES_RING_FULL] + counts->losses[LOSS_SAMPLES_RING_BUSY] +
	       counts->losses[LOSS_SAMPLES_UNWRITTEN] + counts->losses[LOSS_WAITS];
}

uint64_t stats_counts__lost_events(const struct stats_counts *counts)
{
	return counts->losses[LOSS_EVENTS] + counts->losses[LOSS_EVENTS_SKIPPED] +
	       counts->losses[LOSS_EVENTS_UNSURE];
}

uint64_t stats_counts__truncated(const struct stats_counts *counts)
{
	uint64_t sum = 0;

	for (int end = 0; end < STACK_END_COUNT; end++)
		if (stack_end__is_truncated(end))
			sum += counts->stack_ends[end];
	return sum;
}

uint64_t stats_counts__unnamed(const struct stats_counts *counts)
{
	uint64_t sum = 0;

	for (int miss = MISS_NONE + 1; miss < MISS_COUNT; miss++)
		sum += counts->frames[miss];
	return sum;
}

bool stats_counts__was_crowded(const struct stats_counts *counts)
{
	return counts->queued_ns > LEAST_CROWDED_NS && counts->queued_ns > counts->running_ns / 4;
}

double stats_counts__whole_percent(const struct stats_counts *counts)
{
	uint64_t whole = counts->stack_ends[STACK_WHOLE];
	uint64_t all = whole + stats_counts__truncated(counts);

	return all ? 100.0 * (double)whole / (double)all : -1;
}
