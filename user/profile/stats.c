#include "profile/stats.h"

/* Lets a sample be counted by visiting only its unnamed frames. */
struct stack_summary {
	uint32_t depth; /* 0 until it is computed, and for the empty stack */
	uint32_t unnamed; /* the innermost part of the stack whose own frame has no name, or 0 */
	uint32_t callers;
	uint32_t miss;
};

static void summarize(struct stats *stats, uint32_t id)
{
	vec_extend(&stats->stacks, (size_t)id + 1);
	struct stack_summary *all = stats->stacks.items;

	for (; id && !all[id].depth; id = catalog__stack(stats->catalog, id).callers)
		vec_push(&stats->path, id);
	while (stats->path.count) {
		id = stats->path.items[--stats->path.count];
		struct stack stack = catalog__stack(stats->catalog, id);
		uint32_t miss = catalog__frame(stats->catalog, stack.frame).miss;

		all[id] = (struct stack_summary){
			.depth = all[stack.callers].depth + 1,
			.unnamed = miss ? id : all[stack.callers].unnamed,
			.callers = stack.callers,
			.miss = miss,
		};
	}
}

static void count_frames(struct stats *stats, struct stats_counts *counts, uint32_t id)
{
	summarize(stats, id);
	const struct stack_summary *all = stats->stacks.items;
	uint64_t named = all[id].depth;

	for (id = all[id].unnamed; id; id = all[all[id].callers].unnamed) {
		counts->frames[all[id].miss]++;
		named--;
	}
	counts->frames[MISS_NONE] += named;
}

static void count_sample(struct stats *stats, const struct sample_event *sample)
{
	uint64_t generation = catalog__generation(stats->catalog);
	bool is_wait = stats->wait_counters >> sample->counter & 1;
	struct stats_counts *counts = is_wait ? &stats->waits : &stats->counts;

	if (generation != stats->generation) {
		vec_free(&stats->stacks);
		stats->generation = generation;
	}
	counts->samples++;
	counts->period += sample->period;
	counts->stack_ends[sample->end]++;
	count_frames(stats, counts, sample->user_stack);
	count_frames(stats, counts, sample->kernel_stack);
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct stats *stats = container_of(sink, struct stats, sink);

	if (event->type == EVENT_SAMPLE)
		count_sample(stats, &event->sample);
	else if (event->type == EVENT_IDLE)
		stats->counts.idle_samples += event->counted.count;
	else if (event->type == EVENT_LOST)
		stats->counts.losses[event->counted.loss] += event->counted.count;
	return 0;
}

void stats__init(struct stats *stats, const struct catalog *catalog)
{
	*stats = (struct stats){ .sink.event = on_event, .catalog = catalog };
}

void stats__set_source(struct stats *stats, const struct source_info *info)
{
	stats->wait_counters = 0;
	for (uint32_t i = 0; i < info->counter_count; i++)
		stats->wait_counters |= (uint64_t)source_info__is_off_cpu(info, i) << i;
}

void stats__release(struct stats *stats)
{
	vec_free(&stats->stacks);
	vec_free(&stats->path);
}

uint64_t stats_counts__lost_samples(const struct stats_counts *counts)
{
	return counts->losses[LOSS_SAMPLES_RING_FULL] + counts->losses[LOSS_SAMPLES_RING_BUSY] +
	       counts->losses[LOSS_WAITS];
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

double stats_counts__whole_percent(const struct stats_counts *counts)
{
	uint64_t whole = counts->stack_ends[STACK_WHOLE];
	uint64_t all = whole + stats_counts__truncated(counts);

	return all ? 100.0 * (double)whole / (double)all : -1;
}
