/* From the running kernel's return addresses to a named stack in the catalog. */
#pragma once

#include "event/catalog.h"
#include "symbolize/kernel_text.h"

#define KERNEL_MAX_FRAMES 127

struct kernel_hooks {
	struct kernel_text *text; /* kept ahead of the samples */
	/* Brings it up to this instant. */
	void (*refresh)(struct kernel_hooks *hooks);
};

struct kernel_symbolizer;

/* Starts reading kallsyms in the background. The catalog may be reset between any two calls. */
struct kernel_symbolizer *kernel_symbolizer__new(struct catalog *catalog,
						 struct kernel_hooks *hooks, bool compresses);
void kernel_symbolizer__free(struct kernel_symbolizer *symbolizer);
DEFINE_AUTO(kernel_symbolizer__free, struct kernel_symbolizer)

/* Call once changes of modules are being heard of, which is some time after the start. */
void kernel_symbolizer__watching(struct kernel_symbolizer *symbolizer);
/* Call often: a module may not stay for long, so its names are read as soon as it is announced. */
void kernel_symbolizer__tend(struct kernel_symbolizer *symbolizer);

/* `addresses` run from the innermost frame outward. Warns once if the kernel hides its names. */
uint32_t kernel_symbolizer__stack(struct kernel_symbolizer *symbolizer, uint64_t time_ns,
				  const uint64_t *addresses, size_t count);
/*
 * Leaves out of a blocked thread's stack the scheduler and all that it called, as the kernel does
 * for a stack read from outside. Returns the new count.
 */
size_t kernel_symbolizer__drop_scheduler(struct kernel_symbolizer *symbolizer, uint64_t *addresses,
					 size_t count);
