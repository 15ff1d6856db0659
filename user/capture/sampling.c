#include "capture/sampling.h"

#include <unistd.h>

#include "capture/tracepoints.h"

int sampling__open(struct sampling *sampling, const struct capture_options *options,
		   const struct producer *producer, uint32_t cpu_slots)
{
	int err = 0;

	*sampling = (struct sampling){ 0 };
	for (uint32_t i = 0; !err && i < options->event_count; i++) {
		if (options->events[i].kind == EVENT_IS_COUNTER)
			err = sampler__new(options, producer, i, cpu_slots, &sampling->samplers[i]);
		if (options->events[i].kind != EVENT_IS_TRACEPOINT)
			continue;
		int fd = tracepoint__attach(producer, &options->events[i], i);

		err = fd < 0 ? fd : 0;
		sampling->tracepoints[i] = fd < 0 ? 0 : fd + 1;
	}
	return err;
}

static void for_each_sampler(struct sampling *sampling, void (*visit)(struct sampler *sampler))
{
	for (size_t i = 0; i < MAX_EVENTS; i++)
		if (sampling->samplers[i])
			visit(sampling->samplers[i]);
}

void sampling__start(struct sampling *sampling)
{
	for_each_sampler(sampling, sampler__start);
}

void sampling__tend(struct sampling *sampling)
{
	for_each_sampler(sampling, sampler__tend);
}

void sampling__stop(struct sampling *sampling)
{
	for_each_sampler(sampling, sampler__stop);
	for (size_t i = 0; i < MAX_EVENTS; i++) {
		if (sampling->tracepoints[i])
			close(sampling->tracepoints[i] - 1);
		sampling->tracepoints[i] = 0;
	}
}

void sampling__close(struct sampling *sampling)
{
	sampling__stop(sampling);
	for_each_sampler(sampling, sampler__free);
}
