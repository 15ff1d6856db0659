/* From the running kernel's return addresses to a named stack in the catalog. */
#pragma once

#include "event/catalog.h"

#define KERNEL_MAX_FRAMES 127

struct kernel_symbolizer;

/* Starts reading kallsyms in the background. The catalog may be reset between any two calls. */
struct kernel_symbolizer *kernel_symbolizer__new(struct catalog *catalog);
void kernel_symbolizer__free(struct kernel_symbolizer *symbolizer);
DEFINE_AUTO(kernel_symbolizer__free, struct kernel_symbolizer)

/* `addresses` run from the innermost frame outward. Warns once if the kernel hides its names. */
uint32_t kernel_symbolizer__stack(struct kernel_symbolizer *symbolizer, uint64_t time_ns,
				  const uint64_t *addresses, size_t count);
