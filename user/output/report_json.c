#include "output/json.h"
#include "output/report.h"

static void end_document(struct json *json)
{
	json__close(json, '}');
	fputc('\n', json->out);
}

static void put_row(struct json *json, const struct rows *rows, const struct row *row,
		    const char *event)
{
	json__open(json, NULL, '{');
	if (event)
		json__string(json, "event", event);
	for (size_t i = 0; i < rows->keys.count; i++) {
		enum key key = rows->keys.items[i];

		if (key__is_number(key))
			json__i64(json, key__name(key), row__number(row, key));
		else
			json__string(json, key__name(key), row__text(row, key));
	}
	json__u64(json, "samples", row->samples);
	if (rows->children)
		json__u64(json, "total", row->total);
	json__close(json, '}');
}

static void write_rows(FILE *out, const struct overview *overview, const struct rows *rows)
{
	bool several = overview__has_several_events(overview, rows);
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	json__u64(&json, "samples", overview->counts->samples);
	json__open(&json, "rows", '[');
	for (size_t i = 0; i < rows->count; i++) {
		const struct row *row = &rows->items[i];

		put_row(&json, rows, row,
			several ? overview->info->counters[row->labels.counter] : NULL);
	}
	json__close(&json, ']');
	end_document(&json);
}

static void put_threads(struct json *json, const struct task *task)
{
	json__open(json, "threads", '[');
	for (size_t i = 0; i < task->threads.count; i++) {
		const struct task_thread *thread = &task->threads.items[i];

		json__open(json, NULL, '{');
		json__i64(json, "tid", thread->tid);
		json__string(json, "comm", thread->comm);
		json__bool(json, "exited", thread->exited);
		json__u64(json, "samples", thread->samples);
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

static void write_tasks(FILE *out, const struct task_list *tasks, bool with_mappings)
{
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	json__open(&json, "tasks", '[');
	for (size_t i = 0; i < tasks->count; i++) {
		const struct task *task = tasks->items[i];

		json__open(&json, NULL, '{');
		json__i64(&json, "pid", task->pid);
		json__i64(&json, "ppid", task->ppid);
		json__string(&json, "comm", task__comm(task));
		json__string(&json, "path", task->path);
		json__string(&json, "cmdline", task->cmdline);
		json__bool(&json, "exited", task->exited);
		json__u64(&json, "samples", task->samples);
		put_threads(&json, task);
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

static void write_stats(FILE *out, const struct overview *overview)
{
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	json__u64(&json, "samples", overview->counts->samples);
	json__u64(&json, "filtered_samples", overview->filtered_out);
	json__u64(&json, "idle_samples", overview->counts->idle_samples);
	put_losses(&json, overview->counts);
	put_stacks(&json, overview->counts);
	json__u64(&json, "unknown_records", overview->outcome->unknown_records);
	json__u64(&json, "damaged_chunks", overview->outcome->damaged_chunks);
	json__bool(&json, "finished", overview->outcome->finished);
	put_source(&json, overview);
	end_document(&json);
}

const struct report_writer report_as_json = { write_rows, write_tasks, write_stats };
