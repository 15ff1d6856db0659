#include "output/json.h"
#include "output/report.h"
#include "store/build_id.h"

static void end_document(struct json *json)
{
	json__close(json, '}');
	fputc('\n', json->out);
}

/* The key for the sum of a counter's periods; NULL where the number of samples says it all. */
static const char *weight_key(const struct counter_total *all)
{
	return all->counter.json_key ?: all->uneven ? "period" : NULL;
}

static void put_self(struct json *json, struct amount amount, const char *weight)
{
	json__u64(json, "samples", amount.samples);
	if (weight)
		json__u64(json, weight, amount.period);
}

static void put_amount(struct json *json, const char *key, struct amount amount, const char *weight)
{
	char weighted_key[64];

	json__u64(json, key, amount.samples);
	if (!weight)
		return;
	snprintf(weighted_key, sizeof(weighted_key), "%s_%s", key, weight);
	json__u64(json, weighted_key, amount.period);
}

static void put_spots(struct json *json, const char *key, const struct overview *overview)
{
	if (!overview->spots)
		return;
	json__open(json, key, '[');
	vec_for_each(spot, overview->spots) {
		json__open(json, NULL, '{');
		json__string(json, "dso", spot->name);
		json__string(json, "path", spot->path);
		json__string(json, "build_id", build_id__format(&spot->build_id).text);
		json__u64(json, "samples", spot->samples);
		if (spot->lack != LACK_LINE)
			json__u64(json, "self", spot->self);
		if (overview__has_waits(overview))
			json__u64(json, "off_cpu_samples", spot->waits);
		json__string(json, "reason", spot->reason);
		json__string(json, "fix", spot->fix);
		json__close(json, '}');
	}
	json__close(json, ']');
}

/* Leaves the object open, for more. */
static void open_waits(struct json *json, const struct overview *overview)
{
	json__open(json, "off_cpu", '{');
	json__u64(json, "samples", overview->waits->samples);
	json__u64(json, "blocked_ns", overview->waits->period);
}

static void start_document(struct json *json, const struct overview *overview)
{
	json__open(json, NULL, '{');
	json__u64(json, "samples", overview->counts->samples);
	if (overview__has_waits(overview)) {
		open_waits(json, overview);
		json__close(json, '}');
	}
}

static void put_keys(struct json *json, const struct keys *keys, const struct row *row)
{
	for (size_t i = 0; i < keys->count; i++) {
		enum key key = keys->items[i];

		if (key__is_number(key))
			json__i64(json, key__name(key), row__number(row, key));
		else
			json__string(json, key__name(key), row__text(row, key));
		if (key == KEY_SRCLINE) {
			json__string(json, "file", row->file);
			json__u64(json, "line", row->line);
		}
	}
}

static void put_row(struct json *json, const struct overview *overview, const struct rows *rows,
		    const struct row *row)
{
	const struct counter_total *all = &rows->totals[row->labels.counter];
	const char *weight = weight_key(all);

	json__open(json, NULL, '{');
	if (overview__has_several_events(overview, rows))
		json__string(json, "event", all->counter.name);
	put_keys(json, &rows->keys, row);
	put_self(json, row->sum.self, weight);
	if (all->counter.weighing == WEIGH_BYTES)
		json__u64(json, "calls", row->sum.self.count);
	if (rows->children)
		put_amount(json, "total", row->sum.total, weight);
	json__close(json, '}');
}

static void put_wait_rows(struct json *json, const char *key, const struct wait_rows *rows,
			  bool of_hits)
{
	json__open(json, key, '[');
	vec_for_each(row, rows) {
		if (of_hits != (row->all->counter.weighing == WEIGH_COUNTS))
			continue;
		json__open(json, NULL, '{');
		json__string(json, "event", row->all->counter.name);
		json__string(json, "comm", row->comm);
		if (!of_hits)
			json__string(json, "kind", row->kind);
		json__open(json, "stack", '[');
		for (size_t i = 0; i < ARRAY_SIZE(row->code) && row->code[i]; i++)
			json__string(json, NULL, row->code[i]);
		json__close(json, ']');
		json__u64(json, of_hits ? "hits" : "ns", row->amount.period);
		if (!of_hits) {
			json__u64(json, "count",
				  row->longest_ns || row->all->counter.role != COUNTER_WALL
					  ? row->amount.count
					  : 0);
			json__u64(json, "longest_ns", row->longest_ns);
		}
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void write_rows(struct screen *screen, const struct overview *overview,
		       const struct rows *rows)
{
	struct json json = { .out = screen->out };

	start_document(&json, overview);
	json__open(&json, "rows", '[');
	vec_for_each(row, rows)
		put_row(&json, overview, rows, row);
	json__close(&json, ']');
	if (overview->wait_rows) {
		put_wait_rows(&json, "waits", overview->wait_rows, false);
		put_wait_rows(&json, "hits", overview->wait_rows, true);
	}
	put_spots(&json, "without_lines", overview);
	end_document(&json);
}

static void put_children(struct json *json, const char *key, const struct call_tree *tree,
			 uint32_t parent, const char *weight)
{
	const struct call_node *nodes = tree->nodes.items;

	json__open(json, key, '[');
	for (uint32_t id = nodes[parent].first_child; id; id = nodes[id].next_sibling) {
		struct tag tag = call_tree__tag_at(tree, id);

		json__open(json, NULL, '{');
		json__string(json, "sym", call_tree__text(tree, tag.text));
		json__string(json, "dso", call_tree__text(tree, tag.object));
		put_amount(json, "total", nodes[id].total, weight);
		put_children(json, key, tree, id, weight);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_line(struct json *json, const struct hot_line *line, const char *weight)
{
	json__open(json, NULL, '{');
	json__string(json, "srcline", line->srcline);
	json__string(json, "file", line->file);
	json__u64(json, "line", line->line);
	put_self(json, line->self, weight);
	put_amount(json, "total", line->total, weight);
	if (line->text)
		json__string(json, "text", line->text);
	else
		json__null(json, "text");
	json__bool(json, "text_is_newer", line->is_newer);
	json__close(json, '}');
}

static void put_part(struct json *json, const struct function_part *part)
{
	const char *weight = weight_key(part->all);

	json__open(json, NULL, '{');
	json__string(json, "event", part->all->counter.name);
	put_self(json, part->self, weight);
	put_amount(json, "total", part->total, weight);
	put_amount(json, "inlined_elsewhere", part->inlined_elsewhere, weight);
	json__open(json, "lines", '[');
	vec_for_each(line, &part->lines)
		put_line(json, line, weight);
	json__close(json, ']');
	put_children(json, "callers", &part->callers, 0, weight);
	put_children(json, "callees", &part->callees, 0, weight);
	json__close(json, '}');
}

static void write_function(struct screen *screen, const struct overview *overview,
			   const struct function_view *view)
{
	struct json json = { .out = screen->out };

	start_document(&json, overview);
	json__string(&json, "function", view->name);
	json__bool(&json, "inlined", view->choice.inlined);
	json__open(&json, "events", '[');
	vec_for_each(part, &view->parts)
		put_part(&json, part);
	json__close(&json, ']');
	if (overview->wait_rows)
		put_wait_rows(&json, "woken_by", overview->wait_rows, false);
	put_spots(&json, "without_lines", overview);
	end_document(&json);
}

static void open_node(struct json *json, const struct program_tree *view,
		      const struct tree_part *part, uint32_t id)
{
	const struct call_tree *tree = &part->tree;
	const struct row *group = program_tree__group(view, part, id);
	struct tag tag = call_tree__tag_at(tree, id);

	json__open(json, NULL, '{');
	if (group) {
		put_keys(json, &view->groups.keys, group);
	} else {
		json__string(json, "sym", call_tree__text(tree, tag.text));
		json__string(json, "dso", call_tree__text(tree, tag.object));
	}
	if (tag.look & LOOK_INLINED)
		json__bool(json, "inlined", true);
	if (!group && view->style.by_line) {
		json__string(json, "file", call_tree__text(tree, tag.file));
		json__u64(json, "line", tag.line);
	}
	put_self(json, program_tree__self(view, part, id), weight_key(part->all));
	put_amount(json, "total", tree->nodes.items[id].total, weight_key(part->all));
	json__open(json, "children", '[');
}

static void put_nodes(struct json *json, const struct program_tree *view,
		      const struct tree_part *part, uint32_t parent)
{
	const struct call_node *nodes = part->tree.nodes.items;

	for (uint32_t id = nodes[parent].first_child; id; id = nodes[id].next_sibling) {
		open_node(json, view, part, id);
		put_nodes(json, view, part, id);
		json__close(json, ']');
		json__close(json, '}');
	}
}

static void write_tree(struct screen *screen, const struct overview *overview,
		       const struct program_tree *view)
{
	struct json json = { .out = screen->out };

	start_document(&json, overview);
	json__string(&json, "order", view->style.start == START_AT_CALLEE ? "callee" : "caller");
	json__open(&json, "events", '[');
	vec_for_each(part, &view->parts) {
		json__open(&json, NULL, '{');
		json__string(&json, "event", part->all->counter.name);
		put_amount(&json, "total", part->all->amount, weight_key(part->all));
		json__open(&json, "tree", '[');
		put_nodes(&json, view, part, 0);
		json__close(&json, ']');
		json__close(&json, '}');
	}
	json__close(&json, ']');
	end_document(&json);
}

static void put_time(struct json *json, const struct overview *overview, struct task_time time)
{
	json__u64(json, "samples", time.samples);
	if (overview__has_queues(overview)) {
		json__u64(json, "running_ns", time.running_ns);
		json__u64(json, "queued_ns", time.queued_ns);
	}
	if (overview__has_waits(overview))
		json__u64(json, "blocked_ns", time.blocked_ns);
}

static void put_threads(struct json *json, const struct overview *overview, const struct task *task)
{
	json__open(json, "threads", '[');
	for (size_t i = 0; i < task->threads.count; i++) {
		const struct task_thread *thread = &task->threads.items[i];

		json__open(json, NULL, '{');
		json__i64(json, "tid", thread->tid);
		json__string(json, "comm", thread->comm);
		json__bool(json, "exited", thread->exited);
		put_time(json, overview, thread->time);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_mappings(struct json *json, const struct task *task)
{
	json__bool(json, "mmaps_complete", task->complete);
	json__open(json, "mmaps", '[');
	for (size_t i = 0; i < task->mappings.count; i++) {
		const struct task_mapping *mapping = &task->mappings.items[i];

		json__open(json, NULL, '{');
		json__hex(json, "start", mapping->start);
		json__hex(json, "end", mapping->end);
		json__hex(json, "offset", mapping->offset);
		json__string(json, "path", mapping->path);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void write_tasks(struct screen *screen, const struct overview *overview,
			const struct task_list *tasks, bool with_mappings)
{
	struct json json = { .out = screen->out };

	json__open(&json, NULL, '{');
	json__open(&json, "tasks", '[');
	for (size_t i = 0; i < tasks->count; i++) {
		const struct task *task = tasks->items[i];

		json__open(&json, NULL, '{');
		json__i64(&json, "pid", task->pid);
		json__i64(&json, "ppid", task->ppid);
		json__string(&json, "comm", task->comm);
		json__string(&json, "path", task->path);
		json__string(&json, "cmdline", task->cmdline);
		json__bool(&json, "exited", task->exited);
		put_time(&json, overview, task->time);
		put_threads(&json, overview, task);
		if (with_mappings)
			put_mappings(&json, task);
		json__close(&json, '}');
	}
	json__close(&json, ']');
	end_document(&json);
}

static void put_source(struct json *json, const struct overview *overview)
{
	const struct source_info *info = overview->info;

	json__string(json, "target", info->target);
	json__string(json, "hostname", info->hostname);
	json__string(json, "kernel_release", info->kernel_release);
	json__string(json, "mapping_source", info->mapping_source);
	json__open(json, "events", '[');
	for (uint32_t i = 0; i < info->counter_count; i++)
		json__string(json, NULL, info->counters[i]);
	json__close(json, ']');
	json__open(json, "lost_by_event", '{');
	for (uint32_t i = 0; i < info->counter_count; i++)
		if (overview->lost[i])
			json__u64(json, info->counters[i], overview->lost[i]);
	json__close(json, '}');
	json__u64(json, "queued_ns", overview->counts->queued_ns);
	json__u64(json, "frequency_hz", info->frequency_hz);
	json__u64(json, "cpus", info->cpu_count);
	json__u64(json, "start_ns", info->start_ns);
	json__u64(json, "start_realtime_ns", info->start_realtime_ns);
	json__u64(json, "duration_ns", overview__duration_ns(overview));
}

static void put_losses(struct json *json, const struct stats_counts *counts)
{
	json__u64(json, "lost_samples", stats_counts__lost_samples(counts));
	json__u64(json, "missed_ticks", counts->losses[LOSS_TICKS_MISSED]);
	json__u64(json, "lost_events", stats_counts__lost_events(counts));
	json__open(json, "losses", '{');
	for (int loss = 0; loss < LOSS_COUNT; loss++)
		json__u64(json, loss__name(loss), counts->losses[loss]);
	json__close(json, '}');
}

static void put_stacks(struct json *json, const struct stats_counts *counts)
{
	json__u64(json, "whole_stacks", counts->stack_ends[STACK_WHOLE]);
	json__u64(json, "truncated_stacks", stats_counts__truncated(counts));
	json__open(json, "truncated_by", '{');
	for (int end = 0; end < STACK_END_COUNT; end++)
		if (stack_end__is_truncated(end) && counts->stack_ends[end])
			json__u64(json, stack_end__name(end), counts->stack_ends[end]);
	json__close(json, '}');
	json__u64(json, "kernel_only_stacks", counts->stack_ends[STACK_KERNEL_ONLY]);
	json__u64(json, "named_frames", counts->frames[MISS_NONE]);
	json__open(json, "unnamed_frames", '{');
	for (int miss = MISS_NONE + 1; miss < MISS_COUNT; miss++)
		if (counts->frames[miss])
			json__u64(json, miss__name(miss), counts->frames[miss]);
	json__close(json, '}');
}

static void write_stats(struct screen *screen, const struct overview *overview)
{
	struct json json = { .out = screen->out };

	json__open(&json, NULL, '{');
	json__u64(&json, "samples", overview->counts->samples);
	json__u64(&json, "filtered_samples", overview->filtered_out);
	json__u64(&json, "idle_samples", overview->counts->idle_samples);
	put_losses(&json, overview->counts);
	put_stacks(&json, overview->counts);
	if (overview__has_waits(overview)) {
		open_waits(&json, overview);
		json__u64(&json, "filtered_samples", overview->waits_filtered_out);
		put_stacks(&json, overview->waits);
		json__close(&json, '}');
	}
	put_spots(&json, "objects", overview);
	json__u64(&json, "unknown_records", overview->outcome->unknown_records);
	json__u64(&json, "damaged_chunks", overview->outcome->damaged_chunks);
	json__bool(&json, "finished", overview->outcome->finished);
	put_source(&json, overview);
	end_document(&json);
}

const struct report_writer report_as_json = { write_rows, write_function, write_tree, write_tasks,
					      write_stats };
