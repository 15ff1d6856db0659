/*
 * The page gets the call tree and the samples, and works out every view itself, so that each can
 * follow the filters. html/profile.js reads what put_data writes.
 */
#include "output/html.h"

#include "base/bytes.h"
#include "output/html_cells.h"
#include "output/html_page.h"
#include "output/html_processes.h"
#include "output/html_source.h"
#include "output/memory_file.h"
#include "output/profile_export.h"

EMBED_TEXT(html_style, "user/output/html/page.css");
EMBED_TEXT(html_body, "user/output/html/page.html");
EMBED_TEXT(html_profile_script, "user/output/html/profile.js");
EMBED_TEXT(html_trees_script, "user/output/html/trees.js");
EMBED_TEXT(html_ranges_script, "user/output/html/ranges.js");
EMBED_TEXT(html_timeline_script, "user/output/html/timeline.js");
EMBED_TEXT(html_tables_script, "user/output/html/tables.js");
EMBED_TEXT(html_header_script, "user/output/html/header.js");
EMBED_TEXT(html_panels_script, "user/output/html/panels.js");
EMBED_TEXT(html_page_script, "user/output/html/page.js");

#define MAX_CELLS 500000
#define MAX_LOSS_MARKS 10000

struct html {
	struct exporter exporter;
	const struct export_context *context;
	struct call_tree tree;
	struct cells cells;
	struct lives lives;
	struct stats stats;
	VEC(uint64_t) loss_times_ns;
	uint64_t latest_ns, gaps;
};

static void mark_loss(struct html *html, uint64_t time_ns)
{
	if (html->loss_times_ns.count < MAX_LOSS_MARKS)
		vec_push(&html->loss_times_ns, time_ns);
}

static void add_sample(struct html *html, const struct sample_event *sample, uint32_t process,
		       uint64_t time_ns)
{
	bool off_cpu = source_info__is_off_cpu(html->context->info, sample->counter);
	uint64_t weight = amount__weight((struct amount){ 1, sample->period });
	uint64_t start_ns = time_ns - (off_cpu ? min_u64(time_ns, sample->period) : 0);
	uint32_t node =
		call_tree__add(&html->tree, sample->comm, stack_end__is_truncated(sample->end),
			       sample->user_stack, sample->kernel_stack);

	html->tree.nodes.items[node].self++;
	cells__add(&html->cells, (struct cell){ 0, 0, process, node, sample->counter }, start_ns,
		   time_ns, weight);
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct html *html = container_of(sink, struct html, exporter.sink);
	const struct export_context *context = html->context;
	uint64_t time_ns = event->time_ns - min_u64(event->time_ns, context->info->start_ns);

	if (html->gaps != context->outcome->damaged_chunks) {
		html->gaps = context->outcome->damaged_chunks;
		lives__forget(&html->lives, html->latest_ns);
		mark_loss(html, html->latest_ns);
	}
	html->latest_ns = max_u64(html->latest_ns, time_ns);
	uint32_t process = lives__apply(&html->lives, event, time_ns);

	if (event->type == EVENT_SAMPLE)
		add_sample(html, &event->sample, process, time_ns);
	/* Missed ticks are counted long after they happen, so their time says nothing. */
	if (event->type == EVENT_LOST && event->counted.loss != LOSS_TICKS_MISSED)
		mark_loss(html, time_ns);
	return html->stats.sink.event(&html->stats.sink, event);
}

static void put_recording(const struct html *html, struct json *json)
{
	const struct export_context *context = html->context;
	const struct source_info *info = context->info;

	json__string(json, "target", info->target ?: "");
	json__string(json, "host", info->hostname ?: "");
	json__string(json, "kernel", info->kernel_release ?: "");
	json__string(json, "filters", context->filters);
	json__u64(json, "hz", info->frequency_hz);
	json__u64(json, "startMs", info->start_realtime_ns / NS_PER_MS);
	json__u64(json, "duration", max_u64(export_context__duration_ns(context), html->latest_ns));
	json__u64(json, "tick", html->cells.tick_ns);
	json__open(json, "events", '[');
	for (uint32_t i = 0; i < info->counter_count; i++) {
		json__open(json, NULL, '{');
		json__string(json, "name", info->counters[i]);
		json__string(json, "unit", counter_unit(info, &html->stats, i).name);
		json__bool(json, "offCpu", source_info__is_off_cpu(info, i));
		json__bool(json, "clock", counter_is_clock(info, i));
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_losses(const struct html *html, struct json *json)
{
	const struct stats_counts *counts = &html->stats.counts;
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
static void put_tags(const struct html *html, struct json *json, FILE *numbers)
{
	const struct catalog *catalog = html->context->catalog;
	struct intern functions = INTERN_OF(struct tag);
	struct strings seen = { 0 };

	json__open(json, "strings", '[');
	put_string(json, &seen, "");
	put_number(numbers, call_tree__tag_count(&html->tree));
	for (uint32_t id = 0; id < call_tree__tag_count(&html->tree); id++) {
		struct tag tag = call_tree__tag(&html->tree, id);
		uint32_t kind = tag.look & LOOK_KIND_MASK;
		struct tag function = { tag.text, tag.object, .look = kind > LOOK_JIT ? kind : 0 };

		put_number(numbers, intern__add(&functions, &function));
		put_number(numbers, put_string(json, &seen, call_tree__text(&html->tree, id)));
		put_number(numbers, put_string(json, &seen, catalog__string(catalog, tag.object)));
		put_number(numbers, put_string(json, &seen, catalog__string(catalog, tag.file)));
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
		put_number(numbers, node->tag);
		depth = node->depth;
		position[id] = ++count;
	}
}

static void put_cells(const struct html *html, FILE *numbers, const uint32_t *position)
{
	const struct cells *cells = &html->cells;
	struct unit units[SOURCE_MAX_COUNTERS];
	uint64_t tick = 0;

	for (uint32_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		units[i] = counter_unit(html->context->info, &html->stats, i);
	put_number(numbers, cells->keys.count);
	for (size_t i = 0; i < cells->keys.count; i++) {
		struct cell cell = cells__at(cells, i);

		/* The step from the last tick, with its sign in the lowest bit. */
		put_number(numbers,
			   cell.tick < tick ? 2 * (tick - cell.tick) + 1 : 2 * (cell.tick - tick));
		put_number(numbers, cell.span);
		put_number(numbers, cell.process);
		put_number(numbers, position[cell.node]);
		put_number(numbers, cell.counter);
		put_number(numbers,
			   unit__convert_next(&units[cell.counter], cells->weights.items[i]));
		tick = cell.tick;
	}
}

static void put_data(struct html *html, FILE *out)
{
	AUTO(free) uint32_t *position = xcalloc(html->tree.nodes.count, sizeof(*position));
	struct json json = { .out = out };
	struct memory_file numbers;

	memory_file__open(&numbers);
	json__open(&json, NULL, '{');
	put_recording(html, &json);
	put_losses(html, &json);
	lives__write(&html->lives, &json, "processes", !*html->context->filters);
	html_source__write(&json, "source", &html->tree, html->context);
	put_tags(html, &json, numbers.stream);
	json__close(&json, '}');
	put_nodes(&html->tree, numbers.stream, position);
	put_cells(html, numbers.stream, position);
	AUTO(free) char *bytes = memory_file__close(&numbers);

	fputc(0, out);
	fwrite(bytes, 1, numbers.size, out);
}

static int finish(struct exporter *exporter)
{
	struct html *html = container_of(exporter, struct html, exporter);
	AUTO(free) char *title = xasprintf("truestack: %s", html->context->info->target ?: "");
	const char *const scripts[] = {
		html_profile_script,  html_trees_script,  html_ranges_script,
		html_timeline_script, html_tables_script, html_header_script,
		html_panels_script,   html_page_script,	  NULL
	};
	struct memory_file file;

	call_tree__tell_apart(&html->tree);
	call_tree__link(&html->tree);
	memory_file__open(&file);
	put_data(html, file.stream);
	AUTO(free) char *data = memory_file__close(&file);

	html_page__write(
		&(struct html_page){ title, html_style, html_body, scripts, data, file.size },
		html->context->out);
	return 0;
}

static void release(struct exporter *exporter)
{
	struct html *html = container_of(exporter, struct html, exporter);

	call_tree__release(&html->tree);
	cells__release(&html->cells);
	lives__release(&html->lives);
	stats__release(&html->stats);
	vec_free(&html->loss_times_ns);
	free(html);
}

struct exporter *html_exporter__new(const struct export_context *context)
{
	struct html *html = xcalloc(1, sizeof(*html));

	html->exporter = (struct exporter){ { on_event }, finish, release };
	html->context = context;
	call_tree__init(&html->tree, context->catalog, GRAIN_LINE);
	cells__init(&html->cells, MAX_CELLS);
	stats__init(&html->stats, context->catalog);
	stats__set_source(&html->stats, context->info);
	return &html->exporter;
}
