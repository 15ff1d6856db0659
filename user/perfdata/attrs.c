#include "perfdata/attrs.h"

#include <inttypes.h>

#include "base/log.h"

#define MAX_NAME 256

bool attrs__add(struct attrs *attrs, struct cursor attr, struct cursor ids)
{
	struct attr added = { 0 };

	if (attrs->all.count == MAX_ATTRS || attrs->by_id.count + ids.size / 8 > MAX_ATTR_IDS)
		return false;
	if (attr.size)
		memcpy(&added.perf, attr.bytes, min_u64(attr.size, sizeof(added.perf)));
	vec_push(&attrs->all, added);
	while (cursor__left(&ids) >= 8)
		u64map__set(&attrs->by_id, cursor__u64(&ids), attrs->all.count);
	return true;
}

void attr__set_name(struct attr *attr, const char *name, size_t length)
{
	if (attr && !attr->name && name && length && *name)
		attr->name = xstrndup(name, min_u64(length, MAX_NAME));
}

struct attr *attrs__by_id(const struct attrs *attrs, uint64_t id)
{
	uint64_t found = u64map__get(&attrs->by_id, id);

	return found ? &attrs->all.items[found - 1] : NULL;
}

static size_t words(uint64_t fields)
{
	size_t count = 0;

	for (; fields; fields &= fields - 1)
		count++;
	return count;
}

static uint64_t word_at(const struct perf_record *record, uint64_t at)
{
	struct cursor c = perf_record__cursor(record);

	cursor__seek(&c, at);
	return cursor__u64(&c);
}

/* Other records end with the fields that identify a sample. */
static uint64_t word_before(const struct perf_record *record, uint64_t later_fields)
{
	return word_at(record, record->size - 8 * (words(later_fields) + 1));
}

/* perf sees to it that the id is in the same place for every event. */
static uint64_t id_of(const struct perf_event_attr *first, const struct perf_record *record)
{
	const uint64_t before =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	uint64_t fields = first->sample_type;
	bool fixed = fields & PERF_SAMPLE_IDENTIFIER;

	if (!fixed && !(fields & PERF_SAMPLE_ID))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		return word_at(record, fixed ? 0 : 8 * words(fields & before));
	if (!first->sample_id_all)
		return 0;
	return word_before(record, fixed ? 0 : fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
}

const struct attr *attrs__of_record(const struct attrs *attrs, const struct perf_record *record)
{
	const struct attr *first = attrs->all.items;

	if (attrs->all.count <= 1)
		return first;
	uint64_t id = id_of(&first->perf, record);

	return id ? attrs__by_id(attrs, id) : first;
}

uint64_t attrs__time_of(const struct attrs *attrs, const struct perf_record *record)
{
	const uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const uint64_t after =
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	const struct attr *attr = attrs__of_record(attrs, record) ?: attrs->all.items;
	uint64_t fields = attr ? attr->perf.sample_type : 0, time_ns = 0;

	if (!(fields & PERF_SAMPLE_TIME))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		time_ns = word_at(record, 8 * words(fields & before));
	else if (attr->perf.sample_id_all)
		time_ns = word_before(record, fields & after);
	return time_ns == UINT64_MAX ? 0 : time_ns;
}

static char *default_name(const struct perf_event_attr *attr)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};

	if (attr->type == PERF_TYPE_HARDWARE && attr->config < ARRAY_SIZE(hardware))
		return xstrdup(hardware[attr->config]);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < ARRAY_SIZE(software))
		return xstrdup(software[attr->config]);
	if (attr->type == PERF_TYPE_RAW)
		return xasprintf("r%" PRIx64, (uint64_t)attr->config);
	return xasprintf("%u:0x%" PRIx64, attr->type, (uint64_t)attr->config);
}

static uint32_t frequency_of(const struct perf_event_attr *attr)
{
	bool is_clock =
		attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;

	if (attr->freq)
		return min_u64(attr->sample_freq, UINT32_MAX);
	return is_clock && attr->sample_period ? NS_PER_SEC / attr->sample_period : 0;
}

void attrs__describe(struct attrs *attrs, struct source_info *info)
{
	size_t sampled = 0;

	vec_for_each(attr, &attrs->all) {
		attr->name = attr->name ?: default_name(&attr->perf);
		if (attr__is_dummy(attr))
			continue;
		if (!sampled)
			info->frequency_hz = frequency_of(&attr->perf);
		attr->counter = min_u64(sampled++, SOURCE_MAX_COUNTERS - 1);
		info->counters[attr->counter] = attr->name;
	}
	if (!sampled)
		info->counters[sampled++] = "dummy";
	info->counter_count = min_u64(sampled, SOURCE_MAX_COUNTERS);
	if (sampled <= SOURCE_MAX_COUNTERS)
		return;
	info->counters[SOURCE_MAX_COUNTERS - 1] = "other-events";
	log_warning(
		"the recording has %zu events; all after the first %d are shown as `other-events`",
		sampled, SOURCE_MAX_COUNTERS - 1);
}

void attrs__release(struct attrs *attrs)
{
	vec_for_each(attr, &attrs->all)
		free(attr->name);
	vec_free(&attrs->all);
	u64map__clear(&attrs->by_id);
}
