#include "output/speedscope.h"

#include <inttypes.h>

#include "base/log.h"
#include "output/json.h"
#include "output/profile_export.h"

/*
 * The format spells out every sample's stack, and speedscope must hold the file in one string.
 * Past this many frames, equal stacks are merged and the order of time is given up.
 */
#define MAX_ORDERED_FRAMES 10000000

struct thread {
	int32_t pid, tid;
	uint32_t comm, counter;
};

/* Samples of one thread with one stack. */
struct run {
	uint32_t thread, node;
	uint64_t time_ns, weight;
};

struct speedscope {
	struct exporter exporter;
	const struct export_context *context;
	struct call_tree tree;
	struct stats stats;
	struct strings comms;
	struct intern threads;
	VEC(uint64_t) totals; /* by thread */
	VEC(struct run) runs;
	uint64_t frame_count;
	VEC(uint32_t) frames; /* by tag: its place in the file. Two builds share their frames */
	struct u64map merged; /* a run's index plus one, by thread and node */
};

static const struct thread *thread_of(const struct speedscope *self, uint32_t id)
{
	return intern__item(&self->threads, id);
}

static void merge_run(struct speedscope *self, struct run run)
{
	uint64_t key = (uint64_t)run.thread << 32 | run.node;
	uint64_t known = u64map__get(&self->merged, key);

	if (known) {
		self->runs.items[known - 1].weight += run.weight;
		return;
	}
	vec_push(&self->runs, run);
	u64map__set(&self->merged, key, self->runs.count);
}

static void add_run(struct speedscope *self, struct run run)
{
	if (self->merged.count) {
		merge_run(self, run);
		return;
	}
	vec_push(&self->runs, run);
	self->frame_count += self->tree.nodes.items[run.node].depth;
	if (self->frame_count <= MAX_ORDERED_FRAMES)
		return;
	size_t count = self->runs.count;

	log_warning("too many samples for speedscope's time order, so equal stacks are merged; "
		    "--time or --pid chooses fewer");
	self->runs.count = 0;
	for (size_t i = 0; i < count; i++)
		merge_run(self, self->runs.items[i]);
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct speedscope *self = container_of(sink, struct speedscope, exporter.sink);
	const struct sample_event *sample = &event->sample;

	self->stats.sink.event(&self->stats.sink, event);
	if (event->type != EVENT_SAMPLE)
		return 0;
	struct thread thread = { event->pid, event->tid,
				 strings__add(&self->comms, sample->comm, strlen(sample->comm)),
				 sample->counter };
	struct run run = {
		.thread = intern__add(&self->threads, &thread),
		.node = call_tree__add(&self->tree, NULL, stack_end__is_truncated(sample->end),
				       sample->user_stack, sample->kernel_stack),
		.time_ns = event->time_ns,
		.weight = amount__weight((struct amount){ 1, sample->period }),
	};

	vec_extend(&self->totals, (size_t)run.thread + 1);
	self->totals.items[run.thread] += run.weight;
	add_run(self, run);
	return 0;
}

/* By counter, then the busiest thread first, then by time. */
static int compare_runs(const void *left, const void *right, void *context)
{
	const struct speedscope *self = context;
	const struct run *a = left, *b = right;
	int order = compare_u64(thread_of(self, a->thread)->counter,
				thread_of(self, b->thread)->counter);

	order = order ?: compare_u64(self->totals.items[b->thread], self->totals.items[a->thread]);
	order = order ?: compare_u64(a->thread, b->thread);
	order = order ?: compare_u64(a->time_ns, b->time_ns);
	return order ?: compare_u64(a->node, b->node);
}

static void put_frames(struct speedscope *self, struct json *json)
{
	struct intern written = INTERN_OF(struct tag);

	call_tree__tell_apart(&self->tree);
	json__open(json, "shared", '{');
	json__open(json, "frames", '[');
	for (uint32_t id = 0; id < call_tree__tag_count(&self->tree); id++) {
		struct tag tag = call_tree__tag(&self->tree, id);
		size_t known = written.count;

		vec_push(&self->frames, intern__add(&written, &tag));
		if (written.count == known)
			continue;
		AUTO(free)
		char *name = xasprintf("%s%s", call_tree__text(&self->tree, id),
				       (tag.look & LOOK_KIND_MASK) == LOOK_KERNEL ? "_[k]" : "");
		AUTO(free)
		char *object =
			xasprintf("%s%s", catalog__string(self->context->catalog, tag.object),
				  tag.look & LOOK_INLINED ? " (inlined)" : "");

		json__open(json, NULL, '{');
		json__string(json, "name", name);
		if (*object)
			json__string(json, "file", object);
		json__close(json, '}');
	}
	json__close(json, ']');
	json__close(json, '}');
	intern__clear(&written);
}

static void put_samples(const struct speedscope *self, struct json *json, const struct run *first,
			const struct run *end, struct unit unit)
{
	const struct call_node *nodes = self->tree.nodes.items;
	VEC(uint32_t) path = { 0 };

	json__open(json, "samples", '[');
	for (const struct run *run = first; run < end && !ferror(json->out); run++) {
		for (uint32_t node = run->node; node; node = nodes[node].parent)
			vec_push(&path, self->frames.items[nodes[node].tag]);
		json__open(json, NULL, '[');
		while (path.count--)
			fprintf(json->out, path.count ? "%u," : "%u", path.items[path.count]);
		path.count = 0;
		json__close(json, ']');
	}
	json__close(json, ']');
	json__open(json, "weights", '[');
	for (const struct run *run = first; run < end; run++)
		json__u64(json, NULL, unit__convert_next(&unit, run->weight));
	json__close(json, ']');
	vec_free(&path);
}

static void open_profile(struct json *json, const char *name, bool is_time, uint64_t total)
{
	json__open(json, NULL, '{');
	json__string(json, "type", "sampled");
	json__string(json, "name", name);
	json__string(json, "unit", is_time ? "nanoseconds" : "none");
	json__u64(json, "startValue", 0);
	json__u64(json, "endValue", total);
}

/* Writes the runs of one thread, and gives the first run of the next. */
static const struct run *put_profile(const struct speedscope *self, struct json *json,
				     const struct run *first)
{
	const struct source_info *info = self->context->info;
	const struct thread *thread = thread_of(self, first->thread);
	struct unit unit = counter_unit(info, &self->stats, thread->counter);
	const struct run *end = first;
	AUTO(free)
	char *name = xasprintf("%s (pid %d, tid %d): %s", strings__text(&self->comms, thread->comm),
			       thread->pid, thread->tid, info->counters[thread->counter] ?: "");

	while (end < self->runs.items + self->runs.count && end->thread == first->thread)
		end++;
	open_profile(json, name, source_info__is_off_cpu(info, thread->counter),
		     unit__convert(&unit, self->totals.items[first->thread]));
	put_samples(self, json, first, end, unit);
	json__close(json, '}');
	return end;
}

static int finish(struct exporter *exporter)
{
	struct speedscope *self = container_of(exporter, struct speedscope, exporter);
	struct json json = { .out = self->context->out };
	AUTO(free) char *losses = describe_losses(&self->stats.counts, self->context->outcome);
	AUTO(free)
	char *name =
		xasprintf("%s%s%s", self->context->info->target ?: "", *losses ? ": " : "", losses);

	json__open(&json, NULL, '{');
	json__string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json__string(&json, "exporter", "truestack@" STRINGIFY(TRUESTACK_VERSION));
	json__string(&json, "name", name);
	put_frames(self, &json);
	json__open(&json, "profiles", '[');
	if (self->runs.count) {
		qsort_r(self->runs.items, self->runs.count, sizeof(struct run), compare_runs, self);
		for (const struct run *run = self->runs.items;
		     run < self->runs.items + self->runs.count;)
			run = put_profile(self, &json, run);
	} else {
		/* speedscope refuses a file without any profile. */
		open_profile(&json, "no samples", false, 0);
		put_samples(self, &json, NULL, NULL, (struct unit){ 0 });
		json__close(&json, '}');
	}
	json__close(&json, ']');
	json__close(&json, '}');
	fputc('\n', json.out);
	return 0;
}

static void release(struct exporter *exporter)
{
	struct speedscope *self = container_of(exporter, struct speedscope, exporter);

	call_tree__release(&self->tree);
	stats__release(&self->stats);
	strings__clear(&self->comms);
	intern__clear(&self->threads);
	vec_free(&self->totals);
	vec_free(&self->runs);
	vec_free(&self->frames);
	u64map__clear(&self->merged);
	free(self);
}

struct exporter *speedscope_exporter__new(const struct export_context *context)
{
	struct speedscope *self = xcalloc(1, sizeof(*self));

	self->exporter = (struct exporter){ { on_event }, finish, release };
	self->context = context;
	self->threads = INTERN_OF(struct thread);
	call_tree__init(&self->tree, context->catalog, GRAIN_FUNCTION);
	stats__init(&self->stats, context->catalog);
	stats__set_source(&self->stats, context->info);
	return &self->exporter;
}
