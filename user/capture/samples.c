#include "capture/samples.h"

#include "base/crew.h"
#include "capture/trimming.h"
#include "pipeline/worker.h"
#include "unwind/state.h"

#define AGREE(wire, other) _Static_assert((wire) == (other), "the kernel side agrees on " #other)
AGREE(WIRE_REG_COUNT, UNWIND_REG_COUNT);
AGREE(WIRE_PAGE_SIZE, UNWIND_PAGE_SIZE);
AGREE(WIRE_KERNEL_FRAMES, KERNEL_MAX_FRAMES);
AGREE(WIRE_COMM_SIZE, COMM_SIZE);
AGREE(WIRE_PID_OUTSIDE, PID_OUTSIDE);

#define QUEUED_SLOTS 4096
#define CACHE_LINE 64
#define PREFETCH_SAMPLES 4
#define PREFETCH_BYTES (16 * KIB)

struct coming_sample {
	const struct wire_sample *sample;
	struct draft draft;
	struct wire_stack_end stack_end;
};

struct samples {
	struct tracker *tracker;
	struct cgroups *cgroups;
	struct worker *worker;
	struct kernel_symbolizer *kernel;
	struct jit *jit;
	struct jit_sample current;
	struct wire_stack_end *stack_ends;
	struct interpreter_tables *interpreters;
	struct catalog *catalog;
	struct crew *crew;
	struct worker *workers[CREW_MAX_MEMBERS]; /* the first is `worker` */
	VEC(struct coming_sample) coming;
	size_t next; /* among those */
	uint64_t drafted;
	struct wire_settings settings;
	struct {
		int32_t tid;
		uint64_t ns;
	} queued[QUEUED_SLOTS];
	uint64_t queued_ns;
};

struct samples *samples__new(struct catalog *catalog, struct tracker *tracker,
			     struct cgroups *cgroups, struct kernel_symbolizer *kernel)
{
	struct samples *samples = xmalloc(sizeof(*samples));

	*samples = (struct samples){ tracker,
				     cgroups,
				     worker__new(catalog, all_runtimes),
				     kernel,
				     jit__new(),
				     .catalog = catalog,
				     .crew = crew__new() };
	samples->workers[0] = samples->worker;
	worker__use_jit(samples->worker, samples->jit, &samples->current);
	return samples;
}

void samples__free(struct samples *samples)
{
	if (!samples)
		return;
	crew__free(samples->crew);
	for (size_t i = 0; i < CREW_MAX_MEMBERS; i++)
		worker__free(samples->workers[i]);
	vec_free(&samples->coming);
	jit__free(samples->jit);
	free(samples);
}

void samples__advise(struct samples *samples, const struct producer *producer)
{
	samples->settings = *producer__settings(producer);
	samples->stack_ends = producer__stack_ends(producer);
	samples->interpreters = producer__interpreters(producer);
	worker__use_interpreters(samples->worker, samples->interpreters);
}

void samples__note_mapping(struct samples *samples, const struct wire_range *range)
{
	const struct process *process =
		model__process(tracker__model(samples->tracker), range->header.pid);
	const struct mapping *mapping =
		process ? space__find(&process->space->mappings, range->start) : NULL;

	if (mapping)
		runtimes__note_mapping(all_runtimes, mapping, samples->jit,
				       &(struct jit_sample){ range->header.pid, range->header.tid,
							     range->header.time_ns,
							     process->space },
				       samples->interpreters);
}

struct jit *samples__jit(const struct samples *samples)
{
	return samples->jit;
}

static void decode(const struct wire_sample *sample, struct unwind_input *input)
{
	const uint8_t *bytes = sample->data + sample->kernel_frames * sizeof(uint64_t);

	memcpy(input->regs, sample->regs, sizeof(input->regs));
	input->process = sample->header.space;
	input->is_32bit = sample->header.flags & WIRE_32BIT;
	input->in_syscall = sample->header.flags & WIRE_IN_SYSCALL;
	input->start_stack = sample->start_stack;
	input->thread_stack = sample->thread_stack;
	input->code = sample->code;
	input->code_size = sample->code_size;
	for (size_t i = 0; i < ARRAY_SIZE(sample->copies); i++) {
		const struct wire_stack_copy *copy = &sample->copies[i];

		input->copies[i] = (struct stack_copy){ copy->address, copy->size, bytes,
							(const uint64_t *)copy->holes };
		bytes += copy->size;
	}
	input->sections = cursor__over(bytes, sample->sections_size);
}

/* If much more was copied than a whole walk needed, the next copy from this page can be short. */
static struct wire_stack_end find_stack_end(const struct unwind_input *input, enum stack_end end,
					    const struct worker *worker)
{
	const struct stack_copy *copy = &input->copies[0];
	struct wire_stack_end found = { worker__outermost_sp(worker) - sizeof(uint64_t) };

	if (end != STACK_WHOLE || !stack_copy__holds(copy, found.slot, WIRE_PAGE_SIZE))
		return (struct wire_stack_end){ 0 };
	memcpy(&found.value, copy->bytes + (found.slot - copy->address), sizeof(found.value));
	return found;
}

/* Another CPU wrote the bytes, and a walk would wait for each line in turn. */
static void prefetch_stack(const struct unwind_input *input)
{
	for (size_t at = 0; at < min_u64(input->copies[0].size, PREFETCH_BYTES); at += CACHE_LINE)
		__builtin_prefetch(input->copies[0].bytes + at);
}

static void draft_one(void *context, size_t member, size_t item)
{
	struct samples *samples = context;
	struct coming_sample *coming = &samples->coming.items[item];
	const struct address_space *space =
		model__space(tracker__model(samples->tracker), coming->sample->header.space);
	struct unwind_input input = { 0 };

	if (!space || !(coming->sample->header.flags & WIRE_HAS_USER))
		return;
	decode(coming->sample, &input);
	prefetch_stack(&input);
	worker__draft(samples->workers[member], samples->worker, &space->mappings, &input,
		      &coming->draft);
	if (coming->draft.author)
		coming->stack_end = find_stack_end(&input, coming->draft.end, coming->draft.author);
}

void samples__draft(struct samples *samples, const struct wire_sample *const *coming, size_t count,
		    size_t workers)
{
	samples->coming.count = samples->next = 0;
	for (size_t i = 0; i < count; i++)
		vec_push(&samples->coming, (struct coming_sample){ coming[i] });
	for (size_t i = 0; i < workers; i++) {
		samples->workers[i] =
			samples->workers[i] ?: worker__new(samples->catalog, all_runtimes);
		worker__forget_drafts(samples->workers[i]);
	}
	crew__run(samples->crew, workers, count, draft_one, samples);
}

uint64_t samples__drafted(const struct samples *samples)
{
	return samples->drafted;
}

static struct coming_sample take_draft(struct samples *samples, const struct wire_sample *sample)
{
	size_t next = samples->next, count = samples->coming.count;

	if (next == count || samples->coming.items[next].sample != sample)
		return (struct coming_sample){ 0 };
	const struct wire_sample *later =
		samples->coming.items[min_u64(next + PREFETCH_SAMPLES, count - 1)].sample;

	__builtin_prefetch(later);
	__builtin_prefetch(&later->exact_ip);
	return samples->coming.items[samples->next++];
}

static uint32_t user_stack(struct samples *samples, const struct wire_sample *sample,
			   struct coming_sample coming, enum stack_end *end)
{
	const struct wire_header *header = &sample->header;
	const struct space nothing = { 0 }, *space = &nothing;
	bool complete = true;

	samples->current = (struct jit_sample){ header->pid, header->tid, header->time_ns };
	if (header->pid != PID_OUTSIDE) {
		space = tracker__space(samples->tracker, sample, &complete);
		samples->current.space =
			model__process(tracker__model(samples->tracker), header->pid)->space;
	}
	uint32_t stack = worker__finish(samples->worker, space, &coming.draft);

	*end = coming.draft.end;
	samples->drafted += stack != 0;
	if (!stack) {
		struct unwind_input input = { 0 };

		decode(sample, &input);
		prefetch_stack(&input);
		samples->current.generation = runtimes__generation(all_runtimes, input.sections);
		stack = worker__stack(samples->worker, space,
				      complete ? MISS_NO_MAPPING : MISS_LOST_EVENTS, &input, end);
		coming.stack_end = find_stack_end(&input, *end, samples->worker);
	}
	if (coming.stack_end.slot && samples->stack_ends)
		samples->stack_ends[wire_stack_end__index(header->space, sample->regs[UNWIND_SP])] =
			coming.stack_end;
	return sample->exact_ip && !sample->kernel_frames
		       ? user_symbolizer__move_leaf(worker__symbolizer(samples->worker), space,
						    stack, sample->exact_ip)
		       : stack;
}

void samples__take_descriptions(struct samples *samples, const struct wire_sample *sample)
{
	struct unwind_input input = { 0 };

	decode(sample, &input);
	worker__take_descriptions(samples->worker, &input, sample->header.time_ns);
}

/* A thread's first tick only tells where its count stands. */
static void note_queued(struct samples *samples, const struct wire_sample *sample)
{
	typeof(*samples->queued) *known =
		&samples->queued[(uint32_t)sample->header.tid % QUEUED_SLOTS];

	if (known->tid == sample->header.tid && sample->detail > known->ns && known->tid > 0)
		samples->queued_ns += sample->detail - known->ns;
	known->tid = sample->header.tid;
	known->ns = sample->detail;
}

uint64_t samples__take_queued_ns(struct samples *samples)
{
	uint64_t ns = samples->queued_ns;

	samples->queued_ns = 0;
	return ns;
}

static void finish_event(struct samples *samples, const struct wire_sample *sample,
			 struct event *event)
{
	const struct wire_settings *settings = &samples->settings;

	if (settings->alloc_gap && sample->counter == settings->alloc_counter) {
		trim_allocator(samples->catalog, &event->sample);
	} else if (settings->wait_hz && sample->counter == settings->waker_counter) {
		event->sample.woken = (int32_t)sample->detail;
		trim_tracing(samples->catalog, &event->sample);
		trim_interrupted(samples->catalog, event);
	} else if (sample->counter < WIRE_EVENTS && !(sample->header.flags & WIRE_OFF_CPU)) {
		if (settings->events[sample->counter].kind == WIRE_COUNTER_TRACEPOINT)
			trim_tracing(samples->catalog, &event->sample);
		else if (!sample->counter && settings->events[0].kind == WIRE_COUNTER_CLOCK)
			note_queued(samples, sample);
	}
}

struct event samples__event(struct samples *samples, const struct wire_sample *sample)
{
	const struct wire_header *header = &sample->header;
	struct coming_sample coming = take_draft(samples, sample);
	struct event event = {
		.type = EVENT_SAMPLE,
		.pid = header->pid,
		.tid = header->tid,
		.time_ns = header->time_ns,
		.sample = { .comm = header->pid == PID_OUTSIDE ? "[outside]" : sample->comm,
			    .cgroup = cgroups__path(samples->cgroups, sample->cgroup),
			    .container = cgroups__container(samples->cgroups, sample->cgroup),
			    .cpu = sample->cpu,
			    .counter = sample->counter,
			    .count = sample->count,
			    .period = sample->period,
			    .exact = sample->header.flags & WIRE_EXACT,
			    .end = header->flags & WIRE_ENTERING ? STACK_NO_REGISTERS
								 : STACK_KERNEL_ONLY },
	};

	if ((header->flags & WIRE_HAS_USER) || !sample->kernel_frames)
		event.sample.user_stack = user_stack(samples, sample, coming, &event.sample.end);
	event.sample.kernel_stack =
		kernel_symbolizer__stack(samples->kernel, header->time_ns,
					 (const uint64_t *)sample->data, sample->kernel_frames);
	finish_event(samples, sample, &event);
	return event;
}

void samples__record(struct samples *samples, const struct wire_sample *sample)
{
	struct event event = samples__event(samples, sample);

	tracker__emit(samples->tracker, &event);
}
