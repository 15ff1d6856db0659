/* The perf events that run the sampler for one counter, one on each CPU. */
#pragma once

#include "capture/producer.h"

struct sampler;

/* Opens the events, stopped. Reports its failures. `options` must outlive the sampler. */
int sampler__new(const struct capture_options *options, const struct producer *producer,
		 uint32_t index, uint32_t cpu_slots, struct sampler **out);
void sampler__free(struct sampler *sampler);
DEFINE_AUTO(sampler__free, struct sampler)

void sampler__start(struct sampler *sampler);
void sampler__stop(struct sampler *sampler);
/* Call a few times a second: varies the rate, and takes up CPUs that have come online. */
void sampler__tend(struct sampler *sampler);
/* What the events themselves have counted, on all CPUs and whoever was running. */
uint64_t sampler__count(const struct sampler *sampler);
