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

/* Samples of one entry. Its labels tell the thread and the counter. */
struct run {
	uint32_t labels, entry;
	uint64_t time_ns, weight;
};

struct speedscope {
	struct profile_export export;
	VEC(uint64_t) totals; /* by labels */
	VEC(struct run) runs;
	uint64_t frame_count;
	struct u64map merged; /* a run's index plus one, by entry */
	struct call_tree tree;
	uint32_t *nodes; /* by entry */
};

static struct labels labels_of(const struct speedscope *self, const struct run *run)
{
	return profile__labels(self->export.profile, run->labels);
}

static void merge_run(struct speedscope *self, struct run run)
{
	uint64_t known = u64map__get(&self->merged, run.entry);

	if (known) {
		self->runs.items[known - 1].weight += run.weight;
		return;
	}
	vec_push(&self->runs, run);
	u64map__set(&self->merged, run.entry, self->runs.count);
}

static void add_run(struct speedscope *self, struct run run)
{
	const struct profile *profile = self->export.profile;

	if (self->merged.count) {
		merge_run(self, run);
		return;
	}
	vec_push(&self->runs, run);
	for (uint32_t id = profile__entry(profile, run.entry).stack; id;
	     id = paths__step(&profile->stacks, id).parent)
		self->frame_count++;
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
	struct speedscope *self = container_of(sink, struct speedscope, export.exporter.sink);
	uint32_t entry = profile_export__add(&self->export, event);

	if (event->type != EVENT_SAMPLE)
		return 0;
	struct run run = { profile__entry(self->export.profile, entry).labels, entry,
			   event->time_ns, amount__of_sample(&event->sample).period };

	vec_extend(&self->totals, (size_t)run.labels + 1);
	self->totals.items[run.labels] += run.weight;
	add_run(self, run);
	return 0;
}

/* By counter, then the busiest thread first, then by time. */
static int compare_runs(const void *left, const void *right, void *context)
{
	const struct speedscope *self = context;
	const struct run *a = left, *b = right;
	int order = compare_u64(labels_of(self, a).counter, labels_of(self, b).counter);

	order = order ?: compare_u64(self->totals.items[b->labels], self->totals.items[a->labels]);
	order = order ?: compare_u64(a->labels, b->labels);
	order = order ?: compare_u64(a->time_ns, b->time_ns);
	return order ?: compare_u64(a->entry, b->entry);
}

static void put_frames(const struct call_tree *tree, struct json *json)
{
	json__open(json, "shared", '{');
	json__open(json, "frames", '[');
	for (uint32_t id = 0; id < call_tree__tag_count(tree); id++) {
		struct tag tag = call_tree__tag(tree, id);
		AUTO(free)
		char *name = xasprintf("%s%s", call_tree__text(tree, tag.text),
				       (tag.look & LOOK_KIND_MASK) == LOOK_KERNEL ? "_[k]" : "");
		AUTO(free)
		char *object = xasprintf("%s%s", call_tree__text(tree, tag.object),
					 tag.look & LOOK_INLINED ? " (inlined)" : "");

		json__open(json, NULL, '{');
		json__string(json, "name", name);
		if (*object)
			json__string(json, "file", object);
		json__close(json, '}');
	}
	json__close(json, ']');
	json__close(json, '}');
}

static void put_samples(const struct speedscope *self, struct json *json, const struct run *first,
			const struct run *end, struct unit unit)
{
	struct path_cursor path = { 0 };

	json__open(json, "samples", '[');
	for (const struct run *run = first; run < end && !ferror(json->out); run++) {
		path_cursor__move(&path, &self->tree.paths, self->nodes[run->entry]);
		json__open(json, NULL, '[');
		vec_for_each(node, &path.ids)
			fprintf(json->out, node == path.ids.items ? "%u" : ",%u",
				call_tree__step(&self->tree, *node).item);
		json__close(json, ']');
	}
	json__close(json, ']');
	json__open(json, "weights", '[');
	for (const struct run *run = first; run < end; run++)
		json__u64(json, NULL, unit__convert_next(&unit, run->weight));
	json__close(json, ']');
	path_cursor__release(&path);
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
	const struct profile *profile = self->export.profile;
	struct labels labels = labels_of(self, first);
	const struct counter_total *total = &profile->totals[labels.counter];
	struct unit unit = unit__of(total);
	const struct run *end = first;
	AUTO(free)
	char *name = xasprintf("%s (pid %d, tid %d): %s", profile__text(profile, labels.comm),
			       labels.pid, labels.tid, total->counter.name);

	while (end < self->runs.items + self->runs.count && end->labels == first->labels)
		end++;
	open_profile(json, name, total->counter.weighing == WEIGH_SPANS,
		     unit__convert(&unit, self->totals.items[first->labels]));
	put_samples(self, json, first, end, unit);
	json__close(json, '}');
	return end;
}

static int write_speedscope(struct profile_export *export)
{
	struct speedscope *self = container_of(export, struct speedscope, export);
	struct json json = { .out = export->context->out };
	AUTO(free) char *losses = describe_losses(&export->stats.counts, export->context->outcome);
	AUTO(free)
	char *name = xasprintf("%s%s%s", export->context->info->target ?: "", *losses ? ": " : "",
			       losses);

	json__open(&json, NULL, '{');
	json__string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json__string(&json, "exporter", "truestack@" STRINGIFY(TRUESTACK_VERSION));
	json__string(&json, "name", name);
	self->nodes = call_tree__fill(&self->tree, UINT64_MAX, false);
	put_frames(&self->tree, &json);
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
	struct speedscope *self = container_of(exporter, struct speedscope, export.exporter);

	call_tree__release(&self->tree);
	free(self->nodes);
	vec_free(&self->totals);
	vec_free(&self->runs);
	u64map__clear(&self->merged);
	profile_export__free(exporter);
}

struct exporter *speedscope_exporter__new(const struct export_context *context)
{
	const struct profile_options options = { { { KEY_COMM, KEY_PID, KEY_TID, KEY_SYM }, 4 } };
	struct profile_export *export =
		profile_export__new(sizeof(struct speedscope), context, options, write_speedscope);

	export->exporter.sink.event = on_event;
	export->exporter.free = release;
	call_tree__init(&container_of(export, struct speedscope, export)->tree, export->profile);
	return &export->exporter;
}
