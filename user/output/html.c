/*
 * The page gets the call tree and the samples, and works out every view itself, so that each can
 * follow the filters. html/schema.js and profile.js describe what put_data writes.
 */
#include "output/html.h"

#include "base/bytes.h"
#include "output/html_cells.h"
#include "output/html_page.h"
#include "output/html_processes.h"
#include "output/html_source.h"
#include "output/html_threads.h"
#include "output/memory_file.h"
#include "output/profile_export.h"

EMBED_TEXT(html_style, EMBEDDED("html/page.css"));
EMBED_TEXT(html_body, EMBEDDED("html/page.html"));
/* clang-format off */
EMBED_TEXT(html_modules,
	EMBEDDED("html/looks.js")
	EMBEDDED("html/short_paths.js")
	EMBEDDED("html/tasks.js")
	EMBEDDED("html/profile.js")
	EMBEDDED("html/sample_set.js")
	EMBEDDED("html/matches.js")
	EMBEDDED("html/frame.js")
	EMBEDDED("html/trees.js")
	EMBEDDED("html/chart.js")
	EMBEDDED("html/state.js")
	EMBEDDED("html/analysis.js")
	EMBEDDED("html/model.js")
	EMBEDDED("html/panels.js")
	EMBEDDED("html/axis.js")
	EMBEDDED("html/activity.js")
	EMBEDDED("html/lanes.js")
	EMBEDDED("html/lane_pen.js")
	EMBEDDED("html/timeline.js")
	EMBEDDED("html/range_fields.js")
	EMBEDDED("html/graph.js")
	EMBEDDED("html/columns.js")
	EMBEDDED("html/functions_panel.js")
	EMBEDDED("html/no_lines.js")
	EMBEDDED("html/server.js")
	EMBEDDED("html/listing.js")
	EMBEDDED("html/source_view.js")
	EMBEDDED("html/instructions_view.js")
	EMBEDDED("html/code_panel.js")
	EMBEDDED("html/controls.js")
	EMBEDDED("html/header.js")
	EMBEDDED("html/page.js"));
/* clang-format on */

#define MAX_CELLS 500000
#define MAX_LOSS_MARKS 10000

struct html {
	struct profile_export export;
	const struct export_context *context;
	struct call_tree tree;
	struct cells cells;
	struct tasks *tasks;
	struct html_threads threads;
	VEC(uint64_t) loss_times_ns;
	uint64_t latest_ns, gaps;
};

static void mark_loss(struct html *html, uint64_t time_ns)
{
	if (html->loss_times_ns.count < MAX_LOSS_MARKS)
		vec_push(&html->loss_times_ns, time_ns);
}

static void add_cell(struct html *html, const struct event *event, uint32_t process, uint32_t entry,
		     uint64_t time_ns)
{
	const struct profile *profile = html->export.profile;
	const struct sample_event *sample = &event->sample;
	struct labels labels = profile__labels(profile, profile__entry(profile, entry).labels);
	uint32_t thread = html_threads__note_sample(&html->threads, process, event->tid,
						    profile__text(profile, labels.comm));
	bool is_span = profile->totals[sample->counter].counter.weighing == WEIGH_SPANS;

	cells__add(&html->cells, (struct cell){ .thread = thread, entry },
		   time_ns - (is_span ? min_u64(time_ns, sample->period) : 0), time_ns,
		   amount__of_sample(sample).period);
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct html *html = container_of(sink, struct html, export.exporter.sink);
	const struct export_context *context = html->context;
	uint64_t time_ns = event->time_ns - min_u64(event->time_ns, context->info->start_ns);
	const struct task *task = tasks__apply(html->tasks, event);
	uint32_t entry = profile_export__add(&html->export, event);

	if (html->gaps != context->outcome->damaged_chunks) {
		html->gaps = context->outcome->damaged_chunks;
		mark_loss(html, html->latest_ns);
	}
	html->latest_ns = max_u64(html->latest_ns, time_ns);
	if (event->type == EVENT_SAMPLE)
		add_cell(html, event, task->id - 1, entry, time_ns);
	if (task && (event->type == EVENT_FORK || event->type == EVENT_EXIT))
		html_threads__note_life(&html->threads, task->id - 1, event, time_ns);
	/* Missed ticks are counted long after they happen, so their time says nothing. */
	if (event->type == EVENT_LOST && event->counted.loss != LOSS_TICKS_MISSED)
		mark_loss(html, time_ns);
	return 0;
}

static void put_recording(const struct html *html, struct json *json)
{
	const struct export_context *context = html->context;
	const struct source_info *info = context->info;

	json__string(json, "target", info->target ?: "");
	json__string(json, "host", info->hostname ?: "");
	json__string(json, "kernel", info->kernel_release ?: "");
	json__string(json, "filters", context->filters);
	json__bool(json, "countsInlined", context->counts_inlined);
	json__bool(json, "served", context->served);
	json__u64(json, "hz", info->frequency_hz);
	json__u64(json, "startMs", info->start_realtime_ns / NS_PER_MS);
	json__u64(json, "duration", max_u64(export_context__duration_ns(context), html->latest_ns));
	json__u64(json, "tick", html->cells.tick_ns);
	json__open(json, "events", '[');
	for (uint32_t i = 0; i < info->counter_count; i++) {
		const struct counter_total *total = &html->export.profile->totals[i];

		json__open(json, NULL, '{');
		json__string(json, "name", total->counter.name);
		json__string(json, "unit", unit__of(total).name);
		json__bool(json, "spans", total->counter.weighing == WEIGH_SPANS);
		json__bool(json, "clock", total->counter.weighing == WEIGH_TICKS);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_losses(const struct html *html, struct json *json)
{
	const struct stats_counts *counts = &html->export.stats.counts;
	AUTO(free) char *summary = describe_losses(counts, html->context->outcome);

	json__open(json, "losses", '{');
	json__string(json, "summary", summary);
	json__u64(json, "idle", counts->idle_samples);
	json__u64(json, "namedFrames", counts->frames[MISS_NONE]);
	json__u64(json, "wholeStacks", counts->stack_ends[STACK_WHOLE]);
	json__open(json, "lost", '{');
	for (int loss = 0; loss < LOSS_COUNT; loss++)
		json__u64(json, loss__name(loss), counts->losses[loss]);
	json__close(json, '}');
	json__open(json, "truncated", '{');
	for (int end = STACK_KERNEL_ONLY + 1; end < STACK_END_COUNT; end++)
		json__u64(json, stack_end__name(end), counts->stack_ends[end]);
	json__close(json, '}');
	json__open(json, "unnamed", '{');
	for (int miss = MISS_NONE + 1; miss < MISS_COUNT; miss++)
		json__u64(json, miss__name(miss), counts->frames[miss]);
	json__close(json, '}');
	json__open(json, "times", '[');
	vec_for_each(time_ns, &html->loss_times_ns)
		json__u64(json, NULL, *time_ns);
	json__close(json, ']');
	json__close(json, '}');
}

static void put_number(FILE *out, uint64_t value)
{
	uint8_t bytes[ULEB_MAX_SIZE];

	fwrite_unlocked(bytes, 1, encode_uleb(bytes, value), out);
}

/* Gives a string's index in the array that is being written, adding it if it is new. */
static uint32_t put_string(struct json *json, struct strings *seen, const char *text)
{
	size_t known = seen->texts.count;
	uint32_t id = strings__add(seen, text, strlen(text));

	if (id == known)
		json__string(json, NULL, text);
	return id;
}

/* A function is a name in an object, as a row of `report --sort dso,sym` is. */
static void put_tags(const struct call_tree *tree, struct json *json, FILE *numbers)
{
	struct intern functions = INTERN_OF(struct tag);
	struct strings seen = { 0 };

	json__open(json, "strings", '[');
	put_string(json, &seen, "");
	put_number(numbers, call_tree__tag_count(tree));
	for (uint32_t id = 0; id < call_tree__tag_count(tree); id++) {
		struct tag tag = call_tree__tag(tree, id);
		struct tag function = { tag.text, tag.object,
					.look = look__is_code(tag.look) ? 0 : tag.look };

		put_number(numbers, intern__add(&functions, &function));
		put_number(numbers, put_string(json, &seen, call_tree__text(tree, tag.text)));
		put_number(numbers, put_string(json, &seen, call_tree__text(tree, tag.object)));
		put_number(numbers, put_string(json, &seen, call_tree__text(tree, tag.file)));
		put_number(numbers, tag.line);
		put_number(numbers, tag.look);
	}
	json__close(json, ']');
	strings__clear(&seen);
	intern__clear(&functions);
}

/* Depth first, each node as how many levels it lies above the child of the last, and its tag. */
static void put_nodes(const struct call_tree *tree, FILE *numbers, uint32_t *position)
{
	uint32_t depth = 0, count = 0;

	put_number(numbers, tree->nodes.count);
	for (uint32_t id = 0; (id = call_tree__next(tree, id));) {
		const struct call_node *node = &tree->nodes.items[id];

		put_number(numbers, depth + 1 - node->depth);
		put_number(numbers, call_tree__step(tree, id).item);
		depth = node->depth;
		position[id] = ++count;
	}
}

static void put_cells(const struct html *html, FILE *numbers, const uint32_t *nodes,
		      const uint32_t *position)
{
	const struct profile *profile = html->export.profile;
	const struct cells *cells = &html->cells;
	struct unit units[SOURCE_MAX_COUNTERS];
	uint64_t tick = 0;

	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		units[i] = unit__of(&profile->totals[i]);
	put_number(numbers, cells->keys.count);
	for (size_t i = 0; i < cells->keys.count; i++) {
		struct cell cell = cells__at(cells, i);
		uint32_t counter = profile__counter_of(profile, cell.entry);

		/* The step from the last tick, with its sign in the lowest bit. */
		put_number(numbers,
			   cell.tick < tick ? 2 * (tick - cell.tick) + 1 : 2 * (cell.tick - tick));
		put_number(numbers, cell.span);
		put_number(numbers, cell.thread);
		put_number(numbers, position[nodes[cell.entry]]);
		put_number(numbers, counter);
		put_number(numbers, unit__convert_next(&units[counter], cells->weights.items[i]));
		tick = cell.tick;
	}
}

static void put_data(struct html *html, FILE *out)
{
	AUTO(free) uint32_t *nodes = call_tree__fill(&html->tree, UINT64_MAX, true);
	AUTO(free) uint32_t *position = xcalloc(html->tree.nodes.count, sizeof(*position));
	struct json json = { .out = out };
	struct memory_file numbers;

	call_tree__link(&html->tree, TREE_BY_TEXT, 0);
	memory_file__open(&numbers);
	json__open(&json, NULL, '{');
	put_recording(html, &json);
	put_losses(html, &json);
	html_processes__write(&json, "processes", html->tasks, html->context->info->start_ns,
			      !*html->context->filters);
	html_threads__write(&html->threads, &json, "threads");
	html_source__write(&json, "source", &html->tree, html->context);
	put_tags(&html->tree, &json, numbers.stream);
	json__close(&json, '}');
	put_nodes(&html->tree, numbers.stream, position);
	put_cells(html, numbers.stream, nodes, position);
	AUTO(free) char *bytes = memory_file__close(&numbers);

	fputc(0, out);
	fwrite(bytes, 1, numbers.size, out);
}

static int write_html(struct profile_export *export)
{
	struct html *html = container_of(export, struct html, export);
	AUTO(free) char *title = xasprintf("truestack: %s", html->context->info->target ?: "");
	struct memory_file file;

	memory_file__open(&file);
	put_data(html, file.stream);
	AUTO(free) char *data = memory_file__close(&file);

	html_page__write(&(struct html_page){ title, html_style, html_body, html_modules, data,
					      file.size, html->context->served },
			 html->context->out);
	return 0;
}

static void release(struct exporter *exporter)
{
	struct html *html = container_of(exporter, struct html, export.exporter);

	call_tree__release(&html->tree);
	cells__release(&html->cells);
	tasks__free(html->tasks);
	html_threads__release(&html->threads);
	vec_free(&html->loss_times_ns);
	profile_export__free(exporter);
}

struct exporter *html_exporter__new(const struct export_context *context)
{
	const struct profile_options options = { { { KEY_COMM, KEY_SYM, KEY_SRCLINE }, 3 } };
	struct profile_export *export =
		profile_export__new(sizeof(struct html), context, options, write_html);
	struct html *html = container_of(export, struct html, export);

	export->exporter.sink.event = on_event;
	export->exporter.free = release;
	html->context = context;
	html->tasks = tasks__new((struct tasks_options){
		.keeps_past = true, .gaps = &context->outcome->damaged_chunks });
	call_tree__init(&html->tree, export->profile);
	html_threads__init(&html->threads);
	cells__init(&html->cells, MAX_CELLS);
	return &export->exporter;
}
