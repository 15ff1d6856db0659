#include "output/events.h"

#include <inttypes.h>

#include "output/json.h"
#include "output/stream.h"

static bool is_printed(enum event_type type)
{
	return type <= EVENT_LOST || type == EVENT_STALE;
}

static const char *type_name(const struct event *event)
{
	return event_type__name(event->type == EVENT_STALE ? EVENT_LOST : event->type);
}

static uint64_t lost_count(const struct event *event)
{
	return event->type == EVENT_STALE ? 0 : event->counted.count;
}

static const char *lost_reason(const struct event *event)
{
	return event->type == EVENT_STALE ? "stale" : loss__name(event->counted.loss);
}

static void put_json_fields(struct json *json, const struct event *event)
{
	switch (event->type) {
	case EVENT_FORK:
		json__i64(json, "ppid", event->fork.ppid);
		json__i64(json, "ptid", event->fork.ptid);
		break;
	case EVENT_EXEC:
		json__string(json, "comm", event->exec.comm);
		json__string(json, "path", event->exec.path);
		break;
	case EVENT_COMM:
		json__string(json, "comm", event->comm);
		break;
	case EVENT_MMAP:
	case EVENT_MUNMAP:
		json__hex(json, "start", event->mmap.start);
		json__hex(json, "end", event->mmap.end);
		if (event->type == EVENT_MUNMAP)
			break;
		json__hex(json, "offset", event->mmap.offset);
		json__string(json, "path", event->mmap.path);
		break;
	case EVENT_LOST:
	case EVENT_STALE:
		json__u64(json, "count", lost_count(event));
		json__string(json, "reason", lost_reason(event));
		break;
	default:
		break;
	}
}

static void put_text_fields(FILE *out, const struct event *event)
{
	switch (event->type) {
	case EVENT_FORK:
		fprintf(out, " from %d/%d", event->fork.ppid, event->fork.ptid);
		break;
	case EVENT_EXEC:
		fputc(' ', out);
		stream_put_safe(out, event->exec.comm);
		fputc(' ', out);
		stream_put_safe(out, event->exec.path);
		break;
	case EVENT_COMM:
		fputc(' ', out);
		stream_put_safe(out, event->comm);
		break;
	case EVENT_MMAP:
	case EVENT_MUNMAP:
		fprintf(out, " 0x%" PRIx64 "-0x%" PRIx64, event->mmap.start, event->mmap.end);
		if (event->type == EVENT_MUNMAP)
			break;
		fprintf(out, " @ 0x%" PRIx64 " ", event->mmap.offset);
		stream_put_safe(out, event->mmap.path);
		break;
	case EVENT_LOST:
	case EVENT_STALE:
		fprintf(out, " %" PRIu64 " %s", lost_count(event), lost_reason(event));
		break;
	default:
		break;
	}
}

static int end_line(FILE *out)
{
	fputc('\n', out);
	return ferror(out) ? stream_flush(out, "the output") : 0;
}

static int print_json(struct sink *sink, const struct event *event)
{
	struct json json = { .out = container_of(sink, struct events_printer, sink)->out };

	if (!is_printed(event->type))
		return 0;
	json__open(&json, NULL, '{');
	json__u64(&json, "time_ns", event->time_ns);
	json__string(&json, "type", type_name(event));
	json__i64(&json, "pid", event->pid);
	json__i64(&json, "tid", event->tid);
	json__bool(&json, "synthesized", event->synthesized);
	put_json_fields(&json, event);
	json__close(&json, '}');
	return end_line(json.out);
}

static int print_text(struct sink *sink, const struct event *event)
{
	FILE *out = container_of(sink, struct events_printer, sink)->out;

	if (!is_printed(event->type))
		return 0;
	fprintf(out, "%6llu.%06llu %7d/%-7d %-*s", event->time_ns / NS_PER_SEC,
		event->time_ns % NS_PER_SEC / 1000, event->pid, event->tid,
		event->type == EVENT_EXIT ? 0 : 6, type_name(event));
	put_text_fields(out, event);
	if (event->synthesized)
		fputs(" (synthesized)", out);
	return end_line(out);
}

void events_printer__init(struct events_printer *printer, FILE *out, enum events_format format)
{
	printer->sink.event = format == EVENTS_JSON ? print_json : print_text;
	printer->out = out;
}
