#include "recording/event_codec.h"

#define FLAG_SYNTHESIZED 1

static const uint8_t record_types[EVENT_TYPE_COUNT] = {
	[EVENT_FORK] = RECORD_FORK,	[EVENT_EXEC] = RECORD_EXEC,
	[EVENT_COMM] = RECORD_COMM,	[EVENT_MMAP] = RECORD_MMAP,
	[EVENT_MUNMAP] = RECORD_MUNMAP, [EVENT_EXIT] = RECORD_EXIT,
	[EVENT_LOST] = RECORD_LOST,	[EVENT_CMDLINE] = RECORD_CMDLINE,
	[EVENT_STALE] = RECORD_STALE,	[EVENT_SYNCED] = RECORD_SYNCED,
	[EVENT_IDLE] = RECORD_IDLE,
};

/* Rotated, so that a multiple of the page size is a short number and any other still fits. */
static void put_pages(struct bytes *out, uint64_t bytes)
{
	bytes__put_uleb(out, bytes >> 12 | bytes << 52);
}

static uint64_t take_pages(struct cursor *c)
{
	uint64_t code = take_uleb(c);

	return code << 12 | code >> 52;
}

static void put_id(struct bytes *out, int32_t id, int32_t base)
{
	bytes__put_uleb(out, zigzag((int64_t)id - base));
}

static int32_t take_id(struct cursor *c, int32_t base)
{
	return (int32_t)(unzigzag(take_uleb(c)) + base);
}

/* Neighbouring mappings differ in their low bits alone. */
static void put_range(struct bytes *out, const struct mmap_event *mmap, struct event_base *base)
{
	put_pages(out, mmap->start ^ base->address);
	put_pages(out, mmap->end - mmap->start);
	base->address = mmap->start;
}

static void take_range(struct cursor *c, struct mmap_event *mmap, struct event_base *base)
{
	base->address ^= take_pages(c);
	mmap->start = base->address;
	mmap->end = mmap->start + take_pages(c);
	mmap->path = "";
}

static void put_fields(struct bytes *out, const struct event *event, struct event_base *base)
{
	switch (event->type) {
	case EVENT_FORK:
		put_id(out, event->fork.ppid, event->pid);
		put_id(out, event->fork.ptid, event->fork.ppid);
		bytes__put_uleb(out, event->fork.space);
		break;
	case EVENT_EXEC:
		bytes__put_uleb(out, event->exec.space);
		bytes__put_string(out, event->exec.comm);
		bytes__put_string(out, event->exec.path);
		break;
	case EVENT_COMM:
		bytes__put_string(out, event->comm);
		break;
	case EVENT_MMAP:
		put_range(out, &event->mmap, base);
		put_pages(out, event->mmap.offset);
		bytes__put_string(out, event->mmap.path);
		break;
	case EVENT_MUNMAP:
		put_range(out, &event->mmap, base);
		break;
	case EVENT_CMDLINE:
		bytes__put_string(out, event->cmdline);
		break;
	case EVENT_LOST:
		bytes__put_uleb(out, event->counted.count);
		bytes__put_uleb(out, event->counted.loss);
		bytes__put_uleb(out, event->counted.counter_plus_one);
		break;
	case EVENT_IDLE:
		bytes__put_uleb(out, event->counted.count);
		bytes__put_uleb(out, event->counted.queued_ns);
		break;
	default:
		break;
	}
}

/* False for a kind of loss that this version does not know. */
static bool take_fields(struct cursor *c, struct event *event, struct event_base *base)
{
	uint64_t loss = 0;

	switch (event->type) {
	case EVENT_FORK:
		event->fork.ppid = take_id(c, event->pid);
		event->fork.ptid = take_id(c, event->fork.ppid);
		event->fork.space = take_uleb(c);
		break;
	case EVENT_EXEC:
		event->exec.space = take_uleb(c);
		event->exec.comm = take_string(c);
		event->exec.path = take_string(c);
		break;
	case EVENT_COMM:
		event->comm = take_string(c);
		break;
	case EVENT_MMAP:
		take_range(c, &event->mmap, base);
		event->mmap.offset = take_pages(c);
		event->mmap.path = take_string(c);
		break;
	case EVENT_MUNMAP:
		take_range(c, &event->mmap, base);
		break;
	case EVENT_CMDLINE:
		event->cmdline = take_string(c);
		break;
	case EVENT_LOST:
		event->counted.count = take_uleb(c);
		loss = take_uleb(c);
		event->counted.loss = loss < LOSS_COUNT ? loss : 0;
		event->counted.counter_plus_one =
			cursor__left(c) ? take_uleb(c) % (SOURCE_MAX_COUNTERS + 1) : 0;
		break;
	case EVENT_IDLE:
		event->counted.count = take_uleb(c);
		event->counted.queued_ns = cursor__left(c) ? take_uleb(c) : 0;
		break;
	default:
		break;
	}
	return loss < LOSS_COUNT;
}

void event_encode(const struct event *event, struct event_base *base, struct bytes *scratch,
		  struct bytes *out)
{
	scratch->count = 0;
	bytes__put_uleb(scratch, (uint32_t)event->pid);
	put_id(scratch, event->tid, event->pid);
	bytes__put_uleb(scratch, event->synthesized ? FLAG_SYNTHESIZED : 0);
	bytes__put_uleb(scratch, zigzag(event->time_ns - base->time_ns));
	base->time_ns = event->time_ns;
	put_fields(scratch, event, base);
	bytes__put_record(out, record_types[event->type],
			  event->type != EVENT_LOST && event->type != EVENT_IDLE, scratch);
}

enum decoded event_decode(struct record *record, struct event_base *base, struct event *event)
{
	struct cursor *c = &record->body;
	int type = 0;

	while (type < EVENT_TYPE_COUNT && record_types[type] != record->type)
		type++;
	if (type == EVENT_TYPE_COUNT || !record->type)
		return DECODED_UNKNOWN;
	memset(event, 0, sizeof(*event));
	event->type = type;
	event->pid = (int32_t)take_uleb(c);
	event->tid = take_id(c, event->pid);
	event->synthesized = take_uleb(c) & FLAG_SYNTHESIZED;
	base->time_ns += unzigzag(take_uleb(c));
	event->time_ns = base->time_ns;
	bool known = take_fields(c, event, base);

	if (c->overrun)
		return DECODED_MALFORMED;
	return known ? DECODED_EVENT : DECODED_UNKNOWN;
}

void info_encode(const struct source_info *info, struct bytes *body)
{
	bytes__put_uleb(body, info->event_types);
	bytes__put_uleb(body, info->frequency_hz);
	bytes__put_uleb(body, info->cpu_count);
	bytes__put_uleb(body, info->start_ns);
	bytes__put_uleb(body, info->start_realtime_ns);
	bytes__put_uleb(body, info->counter_count);
	for (uint32_t i = 0; i < info->counter_count; i++)
		bytes__put_string(body, info->counters[i]);
	bytes__put_string(body, info->hostname);
	bytes__put_string(body, info->kernel_release);
	bytes__put_string(body, info->mapping_source);
	bytes__put_string(body, info->target);
}

bool info_decode(struct cursor *body, struct source_info *info)
{
	info->event_types = take_uleb(body);
	info->frequency_hz = take_uleb(body);
	info->cpu_count = take_uleb(body);
	info->start_ns = take_uleb(body);
	info->start_realtime_ns = take_uleb(body);
	uint64_t count = take_uleb(body);

	if (count > SOURCE_MAX_COUNTERS)
		return false;
	info->counter_count = count;
	for (uint32_t i = 0; i < count; i++)
		info->counters[i] = take_string(body);
	info->hostname = take_string(body);
	info->kernel_release = take_string(body);
	info->mapping_source = take_string(body);
	info->target = take_string(body);
	return !body->overrun;
}
