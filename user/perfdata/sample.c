#include "perfdata/sample.h"

static uint64_t optional(struct cursor *c, bool present)
{
	return present ? cursor__u64(c) : 0;
}

static struct cursor array(struct cursor *c, uint64_t count, size_t item_size)
{
	return cursor__slice(c, count <= UINT16_MAX ? count * item_size : UINT64_MAX);
}

static size_t times_size(uint64_t format)
{
	return 8 * (!!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
		    !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static struct cursor parse_counts(struct cursor *c, uint64_t format)
{
	size_t size = 8 * (1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST));

	if (!(format & PERF_FORMAT_GROUP))
		return cursor__slice(c, size + times_size(format));
	uint64_t count = cursor__u64(c);

	cursor__take(c, times_size(format));
	return array(c, count, size);
}

static void parse_branches(struct cursor *c, uint64_t kind, struct perf_sample *sample)
{
	uint64_t count = cursor__u64(c);

	optional(c, kind & PERF_SAMPLE_BRANCH_HW_INDEX);
	struct cursor entries = array(c, count, BRANCH_ENTRY_SIZE);

	if (kind & BRANCH_HAS_COUNTERS)
		array(c, count, 8);
	if (kind & PERF_SAMPLE_BRANCH_CALL_STACK)
		sample->calls = entries;
}

static struct cursor parse_regs(struct cursor *c, uint64_t mask, uint64_t *abi)
{
	*abi = cursor__u64(c);
	return array(c, *abi ? __builtin_popcountll(mask) : 0, 8);
}

static struct cursor parse_stack(struct cursor *c)
{
	struct cursor stack = cursor__slice(c, cursor__u64(c));

	if (stack.size)
		stack.size = min_u64(stack.size, cursor__u64(c));
	return stack;
}

static void parse_fixed(struct cursor *c, const struct perf_event_attr *attr,
			struct perf_sample *sample)
{
	uint64_t fields = attr->sample_type;

	optional(c, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = optional(c, fields & PERF_SAMPLE_IP);
	if (fields & PERF_SAMPLE_TID) {
		sample->pid = cursor__u32(c);
		sample->tid = cursor__u32(c);
	}
	optional(c, fields & PERF_SAMPLE_TIME);
	optional(c, fields & PERF_SAMPLE_ADDR);
	optional(c, fields & PERF_SAMPLE_ID);
	optional(c, fields & PERF_SAMPLE_STREAM_ID);
	sample->cpu = optional(c, fields & PERF_SAMPLE_CPU);
	if (fields & PERF_SAMPLE_PERIOD)
		sample->period = cursor__u64(c);
	else
		sample->period = attr->freq ? 1 : attr->sample_period;
}

static uint64_t parse_cgroup(struct cursor *c, const struct perf_event_attr *attr)
{
	uint64_t fields = attr->sample_type, abi;

	optional(c, fields & PERF_SAMPLE_WEIGHT_TYPE);
	optional(c, fields & PERF_SAMPLE_DATA_SRC);
	optional(c, fields & PERF_SAMPLE_TRANSACTION);
	if (fields & PERF_SAMPLE_REGS_INTR)
		parse_regs(c, attr->sample_regs_intr, &abi);
	optional(c, fields & PERF_SAMPLE_PHYS_ADDR);
	return cursor__u64(c);
}

/* With every helper inlined, the cursor stays in registers. */
__attribute__((flatten)) bool perf_sample__parse(struct perf_sample *sample,
						 const struct perf_event_attr *attr,
						 const struct perf_record *record)
{
	struct cursor c = perf_record__cursor(record);
	uint64_t fields = attr->sample_type;

	/* Field by field: a compiler clears a struct of this size with a slow string instruction.
	 */
	sample->mode = perf_record__mode(record);
	sample->pid = sample->tid = -1;
	sample->cgroup = sample->regs_abi = 0;
	sample->counts = sample->chain = sample->calls = sample->regs = sample->stack =
		(struct cursor){ 0 };
	parse_fixed(&c, attr, sample);
	if (fields & PERF_SAMPLE_READ)
		sample->counts = parse_counts(&c, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		struct cursor chain = array(&c, cursor__u64(&c), 8);

		sample->chain.bytes = chain.bytes;
		sample->chain.size = chain.size;
	}
	if (fields & PERF_SAMPLE_RAW)
		cursor__take(&c, cursor__u32(&c));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		parse_branches(&c, attr->branch_sample_type, sample);
	if (fields & PERF_SAMPLE_REGS_USER)
		sample->regs = parse_regs(&c, attr->sample_regs_user, &sample->regs_abi);
	/* A later kind of register set is of unknown size, which hides all that follows it. */
	if (sample->regs_abi > PERF_SAMPLE_REGS_ABI_64)
		return !c.overrun;
	if (fields & PERF_SAMPLE_STACK_USER)
		sample->stack = parse_stack(&c);
	if (fields & PERF_SAMPLE_CGROUP)
		sample->cgroup = parse_cgroup(&c, attr);
	return !c.overrun;
}

bool perf_sample__next_count(struct perf_sample *sample, const struct perf_event_attr *attr,
			     uint64_t *id, uint64_t *value)
{
	struct cursor *c = &sample->counts;

	if (!cursor__left(c) || !(attr->read_format & PERF_FORMAT_ID))
		return false;
	*value = cursor__u64(c);
	if (!(attr->read_format & PERF_FORMAT_GROUP))
		cursor__take(c, times_size(attr->read_format));
	*id = cursor__u64(c);
	optional(c, attr->read_format & PERF_FORMAT_LOST);
	return true;
}

bool perf_sample__is_deferred(const struct perf_sample *sample, uint64_t *cookie)
{
	struct cursor c = sample->chain;

	cursor__seek(&c, c.size - 16);
	if (cursor__u64(&c) != CONTEXT_USER_DEFERRED)
		return false;
	*cookie = cursor__u64(&c);
	return true;
}
