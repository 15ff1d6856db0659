#include "recording/random_stream.h"

uint64_t random_next(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005 + 1442695040888963407;
	return *seed >> 33;
}

static uint64_t any_number(uint64_t *seed)
{
	uint64_t high = random_next(seed), low = random_next(seed), shift = random_next(seed) % 64;

	return (high << 33 | low) >> shift;
}

static const char *any_text(uint64_t *seed)
{
	static const char *const texts[] = {
		"", "a b", "cc1", "x\ny", "\xe2\x82", "/usr/bin/make"
	};

	return texts[random_next(seed) % ARRAY_SIZE(texts)];
}

static uint32_t any_stack(struct tape *tape, uint64_t *seed, size_t depth, const char *object)
{
	char text[1024] = "";

	for (size_t i = 0, at = 0; i < depth; i++) {
		unsigned int choice = random_next(seed) % (2 + 8 * i * i);

		if (choice % 11 == 10)
			at += snprintf(text + at, sizeof(text) - at, "?;");
		else if (choice % 7 == 6)
			at += snprintf(text + at, sizeof(text) - at, "%s:+%u;", object, choice);
		else
			at += snprintf(text + at, sizeof(text) - at, "%s%u:f%u+%u;", object,
				       choice % 3, choice / 2, choice % 2);
	}
	return tape__stack(tape, text);
}

static void fill_sample(struct tape *tape, uint64_t *seed, struct sample_event *sample)
{
	sample->comm = any_text(seed);
	sample->cgroup = any_text(seed);
	sample->cpu = random_next(seed) % 3 * 128;
	sample->counter = random_next(seed) % 2;
	sample->period = random_next(seed) % 4 ? 1001001 : any_number(seed);
	sample->end = random_next(seed) % STACK_DAMAGED;
	sample->user_stack = any_stack(tape, seed, random_next(seed) % 7, "lib");
	sample->kernel_stack =
		any_stack(tape, seed, random_next(seed) % 3 + !sample->user_stack, "[k]");
}

static void fill_fields(struct tape *tape, uint64_t *seed, struct event *event)
{
	uint64_t first = any_number(seed), second = any_number(seed), third = any_number(seed);
	const char *text = any_text(seed), *other = any_text(seed);

	if (event->type == EVENT_SAMPLE)
		fill_sample(tape, seed, &event->sample);
	else if (event->type == EVENT_FORK)
		event->fork = (struct fork_event){ (int32_t)first, (int32_t)second, third };
	else if (event->type == EVENT_EXEC)
		event->exec = (struct exec_event){ text, other, first };
	else if (event->type == EVENT_MMAP || event->type == EVENT_MUNMAP)
		event->mmap = (struct mmap_event){ first, second, third, text };
	else if (event->type == EVENT_LOST || event->type == EVENT_IDLE)
		event->counted =
			(struct count_event){ first,
					      event->type == EVENT_LOST ? second % LOSS_COUNT : 0 };
	else
		event->comm = text;
}

void put_random_events(struct tape *tape, uint64_t *seed, size_t count, bool resets)
{
	while (count--) {
		uint64_t type = random_next(seed) % (2 * EVENT_TYPE_COUNT);
		struct event event = { .type = type < EVENT_TYPE_COUNT ? type : EVENT_SAMPLE };

		if (resets && random_next(seed) % 60 == 0)
			catalog__reset(tape->catalog);
		event.pid = (int32_t)(random_next(seed) % 5) - 1;
		event.tid =
			(int32_t)(random_next(seed) % 8 ? random_next(seed) % 5 : any_number(seed));
		event.time_ns = random_next(seed) % 8 ? 0 : any_number(seed);
		event.synthesized = event.type != EVENT_SAMPLE && random_next(seed) % 2;
		fill_fields(tape, seed, &event);
		tape__put(tape, event);
	}
}
