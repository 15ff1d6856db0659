#include "recording/sample_codec.h"

#define NS_PER_US 1000

struct written_thread {
	int32_t pid;
	size_t comm_at, cgroup_at, container_at; /* in their columns */
};

struct read_thread {
	int32_t pid, tid;
	const char *comm, *cgroup, *container;
};

/*
 * A CPU's timer ticks evenly, and skips ticks while the target is off that CPU. So the shortest
 * recent step is the best guess at the next, and a longer one is forgotten at once.
 */
static void advance_time(struct cpu_slot *slot, uint64_t time_us)
{
	uint64_t step_us = time_us - slot->time_us;

	if (!slot->step_us || step_us / 2 < slot->step_us - slot->step_us / 4)
		slot->step_us = slot->time_us ? step_us : 0;
	slot->time_us = time_us;
}

static bool column_has(const struct bytes *column, size_t at, const char *text)
{
	return !strcmp((const char *)column->items + at, text ?: "");
}

static uint64_t thread_row(struct sample_encoder *encoder, const struct event *event)
{
	struct bytes *columns = encoder->threads.columns;
	uint64_t row = u64map__get(&encoder->by_tid, (uint32_t)event->tid);

	if (row) {
		const struct written_thread *known = &encoder->written.items[row - 1];

		if (known->pid == event->pid &&
		    column_has(&columns[THREADS_COMM], known->comm_at, event->sample.comm) &&
		    column_has(&columns[THREADS_CGROUP], known->cgroup_at, event->sample.cgroup) &&
		    column_has(&columns[THREADS_CONTAINER], known->container_at,
			       event->sample.container))
			return row;
	}
	row = encoder->written.count;
	int32_t previous_pid = row ? encoder->written.items[row - 1].pid : 0;

	vec_push(&encoder->written,
		 (struct written_thread){ event->pid, columns[THREADS_COMM].count,
					  columns[THREADS_CGROUP].count,
					  columns[THREADS_CONTAINER].count });
	bytes__put_uleb(&columns[THREADS_PID], zigzag((int64_t)event->pid - previous_pid));
	bytes__put_uleb(&columns[THREADS_TID], zigzag((int64_t)event->tid - event->pid));
	bytes__put_string(&columns[THREADS_COMM], event->sample.comm);
	bytes__put_string(&columns[THREADS_CGROUP], event->sample.cgroup);
	bytes__put_string(&columns[THREADS_CONTAINER], event->sample.container);
	u64map__set(&encoder->by_tid, (uint32_t)event->tid, ++encoder->threads.rows);
	return encoder->threads.rows;
}

void sample_encoder__add(struct sample_encoder *encoder, const struct event *event,
			 struct stack_refs refs)
{
	const struct sample_event *sample = &event->sample;
	struct bytes *columns = encoder->samples.columns;
	struct cpu_slot *slot = &encoder->slots[sample->cpu % CPU_SLOTS];
	uint64_t thread = thread_row(encoder, event), time_us = event->time_ns / NS_PER_US;

	bytes__put_uleb(&columns[SAMPLES_CPU], sample->cpu);
	bytes__put_uleb(&columns[SAMPLES_THREAD], zigzag(thread - slot->thread));
	bytes__put_uleb(&columns[SAMPLES_TIME], zigzag(time_us - slot->time_us - slot->step_us));
	bytes__put_uleb(&columns[SAMPLES_COUNTER], sample->counter);
	bytes__put_uleb(&columns[SAMPLES_PERIOD], zigzag(sample->period - slot->period));
	bytes__put_uleb(&columns[SAMPLES_END], sample->end);
	bytes__put_uleb(&columns[SAMPLES_USER], refs.user);
	bytes__put_uleb(&columns[SAMPLES_KERNEL], refs.kernel);
	bool has_details = sample->count || sample->length_ns || sample->woken;

	bytes__put_uleb(&columns[SAMPLES_EXACT], sample->exact | has_details << 1);
	if (has_details) {
		bytes__put_uleb(&columns[SAMPLES_DETAILS], sample->count);
		bytes__put_uleb(&columns[SAMPLES_DETAILS],
				sample->length_ns == sample->period ? 1 : 2 * sample->length_ns);
		bytes__put_uleb(&columns[SAMPLES_DETAILS], (uint32_t)sample->woken);
	}
	encoder->samples.rows++;
	slot->thread = thread;
	slot->period = sample->period;
	advance_time(slot, time_us);
}

size_t sample_encoder__pending(const struct sample_encoder *encoder)
{
	return table_out__size(&encoder->threads, THREADS_COLUMNS) +
	       table_out__size(&encoder->samples, SAMPLES_COLUMNS);
}

void sample_encoder__emit(struct sample_encoder *encoder, struct chunk_body *out)
{
	table_out__emit(&encoder->threads, RECORD_THREADS, THREADS_COLUMNS, out);
	table_out__emit(&encoder->samples, RECORD_SAMPLES, SAMPLES_COLUMNS, out);
	encoder->written.count = 0;
	u64map__clear(&encoder->by_tid);
	memset(encoder->slots, 0, sizeof(encoder->slots));
}

void sample_encoder__release(struct sample_encoder *encoder)
{
	table_out__release(&encoder->threads);
	table_out__release(&encoder->samples);
	vec_free(&encoder->written);
	u64map__clear(&encoder->by_tid);
}

void sample_decoder__start_chunk(struct sample_decoder *decoder)
{
	decoder->threads.count = 0;
	decoder->samples.rows = 0;
	memset(decoder->slots, 0, sizeof(decoder->slots));
}

static bool read_threads(struct sample_decoder *decoder, struct record *record)
{
	struct read_thread thread = { 0 };
	struct table_in table;

	if (!table_in__open(&table, &record->body, THREADS_COLUMNS))
		return false;
	for (uint64_t row = 0; row < table.rows; row++) {
		thread.pid =
			(int32_t)(unzigzag(take_uleb(&table.columns[THREADS_PID])) + thread.pid);
		thread.tid =
			(int32_t)(unzigzag(take_uleb(&table.columns[THREADS_TID])) + thread.pid);
		thread.comm = take_string(&table.columns[THREADS_COMM]);
		thread.cgroup = take_string(&table.columns[THREADS_CGROUP]);
		thread.container = table.columns[THREADS_CONTAINER].size
					   ? take_string(&table.columns[THREADS_CONTAINER])
					   : NULL;
		if (table_in__overrun(&table))
			return false;
		vec_push(&decoder->threads, thread);
	}
	return true;
}

bool sample_decoder__read(struct sample_decoder *decoder, struct record *record)
{
	if (record->type == RECORD_THREADS)
		return read_threads(decoder, record);
	return table_in__open(&decoder->samples, &record->body, SAMPLES_COLUMNS);
}

bool sample_decoder__next(struct sample_decoder *decoder, struct event *event,
			  struct stack_refs *refs)
{
	struct cursor *columns = decoder->samples.columns;

	if (!decoder->samples.rows)
		return false;
	decoder->samples.rows--;
	uint32_t cpu = take_uleb(&columns[SAMPLES_CPU]);
	uint64_t counter = take_uleb(&columns[SAMPLES_COUNTER]);
	uint64_t end = take_uleb(&columns[SAMPLES_END]);
	struct cpu_slot *slot = &decoder->slots[cpu % CPU_SLOTS];

	slot->thread += unzigzag(take_uleb(&columns[SAMPLES_THREAD]));
	slot->period += unzigzag(take_uleb(&columns[SAMPLES_PERIOD]));
	advance_time(slot,
		     slot->time_us + slot->step_us + unzigzag(take_uleb(&columns[SAMPLES_TIME])));
	refs->user = take_uleb(&columns[SAMPLES_USER]);
	refs->kernel = take_uleb(&columns[SAMPLES_KERNEL]);
	if (table_in__overrun(&decoder->samples) || slot->thread - 1 >= decoder->threads.count ||
	    counter >= SOURCE_MAX_COUNTERS)
		return false;
	const struct read_thread *thread = &decoder->threads.items[slot->thread - 1];
	uint64_t flags =
		cursor__left(&columns[SAMPLES_EXACT]) ? take_uleb(&columns[SAMPLES_EXACT]) : 0;

	*event = (struct event){ .type = EVENT_SAMPLE, .pid = thread->pid, .tid = thread->tid };
	event->time_ns = slot->time_us * NS_PER_US;
	event->sample = (struct sample_event){
		.comm = thread->comm,
		.cgroup = thread->cgroup,
		.container = thread->container,
		.cpu = cpu,
		.counter = counter,
		.period = slot->period,
		.exact = flags & 1,
		.end = end < STACK_END_COUNT ? end : STACK_BAD_FRAME,
	};
	if (flags & 2) {
		event->sample.count = take_uleb(&columns[SAMPLES_DETAILS]);
		uint64_t length = take_uleb(&columns[SAMPLES_DETAILS]);

		event->sample.length_ns = length & 1 ? slot->period : length / 2;
		event->sample.woken = (int32_t)take_uleb(&columns[SAMPLES_DETAILS]);
	}
	return true;
}

void sample_decoder__release(struct sample_decoder *decoder)
{
	vec_free(&decoder->threads);
}
